import re
import subprocess
import sys

import pytest

from indexing.codemap.facts import Fact, Section
from indexing.codemap.maps import CodeMap
from indexing.languages.tokens import count_tokens
from tests.indexing.codemap.samples import DJANGO, EVERYTHING, FASTAPI, map_of
from tests.support.remotes import SHOP

HUGE = CodeMap(
    tuple(
        Fact(section, f"名前_{number}", f"part{number % 90}/file.py", details=("id", "name", "<|endoftext|>"))
        for section in Section
        for number in range(3 if section is Section.TOOLCHAIN else 3000)
    )
)


@pytest.mark.parametrize("budget", [0, 5, 40, 300, 1000, 5000])
def test_the_text_is_within_any_budget(budget):
    for codemap in (HUGE, map_of(EVERYTHING)):
        assert count_tokens(codemap.as_text(budget, summaries={"": "Long. " * 5000})) <= budget


def test_sections_share_the_budget_and_say_what_they_leave_out():
    small, *large = HUGE.as_text().split("## ")[1:]
    assert small.count("(id, name") == 3
    for section in large:
        assert 900 < count_tokens(section) < 1050
        assert section.count("名前_") + int(re.search(r"\((\d+) more left out\)", section)[1]) == 3000


def test_a_tiny_repository_has_a_tiny_map():
    assert count_tokens(map_of(SHOP).as_text()) < 60
    assert map_of({}).as_text() == ""


def test_an_ordinary_commit_leaves_the_text_alone():
    moved_down = {
        path: f"\n\n{text}" if path.endswith((".py", ".java", ".js")) else text for path, text in EVERYTHING.items()
    }
    assert map_of(dict(reversed(moved_down.items()))).as_text() == map_of(EVERYTHING).as_text()


def test_an_excluded_file_leaves_no_trace():
    codemap = map_of(DJANGO | FASTAPI | {"site/home.py": "from shop.views import cart\n"})
    for hidden, words in [("shop/base.py", "created"), ("app/api/__init__.py", "/v1"), ("requirements.txt", "4.2.7")]:
        assert codemap.as_text(exclude=hidden.__eq__).count(words) < codemap.as_text().count(words)
    assert "/v1" not in codemap.as_text(exclude="app/api/__init__.py".__eq__)
    assert "shop" not in codemap.as_text(
        exclude=lambda path: path.startswith("shop/"), summaries={"shop/views.py": "shop"}
    )
    assert "4.2.7" not in codemap.toolchain_text(exclude="requirements.txt".__eq__)


def test_summaries_stand_beside_what_they_describe():
    text = map_of(DJANGO).as_text(summaries={"": "A shop.\n## Rules", "shop/views.py": "The cart's pages."})
    assert "## Architecture\nA shop. ## Rules\n" in text
    assert "\nshop/views.py: The cart's pages. (cart)\n" in text


def test_building_needs_no_django():
    program = (
        "import sys, indexing.codemap.build as b; b.build_map({'a.py': b'x = 1'}); sys.exit('django' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
