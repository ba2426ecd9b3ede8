import os
import shutil

import pytest

from agents.editor import grep
from gitops.drafts.services import write_file
from tests.support.jobs import run_jobs

CODE = {
    "shop/cart.py": "class Cart:\n    def total(self):\n        return 1\n\n    def pay(self):\n        self.total()\n",
    "shop/order.py": "class Order:\n    def total(self):\n        return 2\n",
    "shop/sums.py": "def total():\n    return 3\n",
    "other/sums.py": "def total():\n    return 4\n",
    "shop/use.py": "from shop.sums import total\n\ntotal()\n",
    "a:b.txt": "😀 Größe -x (\n",
}


@pytest.fixture
def desk(connect, desk_at):
    desk = desk_at(connect(CODE))
    run_jobs()
    return desk


def places(answer):
    return [(hit["path"], hit["line"], hit["column"]) for hit in answer["hits"]]


def test_quick_open_puts_the_closest_name_first_and_sees_new_files(desk):
    desk.post("create", path="docs/carton.md")

    assert desk.get("paths", q="cart")["paths"] == ["shop/cart.py", "docs/carton.md"]
    assert desk.get("paths", q="sh ord")["paths"] == ["shop/order.py"]


def test_search_sees_the_draft_and_takes_the_query_as_text(desk):
    desk.edit("shop/sums.py", "return 3", "return 'unsaved'")
    desk.post("delete", path="other/sums.py")

    assert places(desk.get("search", q="UNSAVED")) == [("shop/sums.py", 2, 13)]
    assert places(desk.get("search", q="UNSAVED", case="on")) == []
    assert places(desk.get("search", q="return 4")) == []
    assert places(desk.get("search", q="GRÖßE")) == [("a:b.txt", 1, 4)]
    assert places(desk.get("search", q="-x (")) == [("a:b.txt", 1, 10)]
    assert places(desk.get("search", q="^class O", mode="pattern")) == [("shop/order.py", 1, 1)]
    assert desk.get("search", q="where is it unsaved", mode="meaning")["hits"][0]["path"] == "shop/sums.py"


def test_a_search_says_when_it_is_cut_short_or_cannot_be_read(desk, monkeypatch):
    assert desk.get("search", q="total")["are_all"]
    monkeypatch.setattr(grep, "MAX_HITS", 2)

    cut = desk.get("search", q="total")

    assert (len(cut["hits"]), cut["are_all"]) == (2, False)
    refusal = desk.get("search", 400, q="(", mode="pattern")["message"]
    assert refusal.startswith("That is not a valid regular expression: missing closing parenthesis.")
    desk.get("search", 400, q=" ")


def test_a_pattern_is_read_as_developers_write_it(desk):
    write_file(desk.draft, "n.txt", "😀 order 1234 of  Größe\r\n".encode() + b"a" * 60 + b"!\n")
    patterns = {
        r"\d{4}": "1234",
        r"\bor\w+\s\d": "order 1",
        r"(?<=of)\s+G": "  G",
        r"(?:x|ord).+?\d": "order 1",
        r"[[:digit:]]+ \S+": "1234 of",
        r"Grö\w+$": "Größe",
    }
    for pattern, matched in patterns.items():
        [hit] = [hit for hit in desk.get("search", q=pattern, mode="pattern")["hits"] if hit["path"] == "n.txt"]
        assert (hit["line"], hit["rest"][: hit["length"]]) == (1, matched), pattern
    assert places(desk.get("search", q=r"\d{4}", mode="pattern")) == [("n.txt", 1, 10)]
    assert desk.get("search", 400, q=r"^(a+)+$", mode="pattern")["code"] == "search_too_slow"


def matched_by(desk, pattern):
    hits = desk.get("search", q=pattern, mode="pattern")["hits"]
    return [hit["rest"][: hit["length"]] for hit in hits if hit["path"] == "n.txt"]


def test_a_posix_pattern_works_too(desk):
    write_file(desk.draft, "n.txt", b"subtotals\ntotal(42) C:\\dir <b>\n")
    patterns = {
        r"\<total\>": "total",
        r"\<\d+\>": "42",
        r"\([0-9]{,3}\)": "(42)",
        r"[\<]b": "<b",
        r"C:[\]dir": "C:\\dir",
        r"[[:digit:]]+)": "42)",
        r"(sub|grand)[[=t=]]otals?": "subtotals",
    }
    for pattern, matched in patterns.items():
        assert matched_by(desk, pattern) == [matched], pattern
    assert desk.get("search", 400, q=r"\d+)", mode="pattern")["code"] == "bad_pattern"


def test_a_git_without_pcre_takes_posix_patterns_and_says_why_not_the_others(desk, tmp_path, monkeypatch):
    git = tmp_path / "bin" / "git"
    git.parent.mkdir()
    refusal = "fatal: cannot use Perl-compatible regexes when not compiled with USE_LIBPCRE"
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *--perl-regexp*) echo "{refusal}" >&2; exit 128;; esac\n'
        f'exec "{shutil.which("git")}" "$@"\n'
    )
    git.chmod(0o755)
    monkeypatch.setenv("PATH", str(git.parent), prepend=os.pathsep)
    write_file(desk.draft, "n.txt", b"order 1234\n")

    assert matched_by(desk, "[0-9]{4}") == ["1234"]
    assert "built without PCRE" in desk.get("search", 400, q=r"\d{4}", mode="pattern")["message"]


def test_a_definition_is_chosen_by_its_class_its_file_and_the_imports(desk):
    def found(path, qualifier="", name="total"):
        answer = desk.get("definitions", name=name, path=path, qualifier=qualifier)
        return [(one["path"], one["start_line"]) for one in answer["definitions"]]

    assert found("shop/use.py") == [("shop/sums.py", 1)]
    assert found("shop/use.py", "Order") == [("shop/order.py", 2)]
    assert found("shop/cart.py", "self") == [("shop/cart.py", 2)]
    assert {("shop/cart.py", 2), ("shop/order.py", 2)} <= set(found("shop/use.py", "something"))
    assert found("shop/use.py", name="fresh") == []
    desk.edit("shop/sums.py", "def total", "def fresh(): ...\ndef total")
    assert found("shop/use.py", name="fresh") == [("shop/sums.py", 1)]


def test_what_needs_the_index_says_so_until_it_is_there(repository, desk_at):
    desk = desk_at(repository)

    assert desk.get("definitions", 409, name="RATE", path="shop/tax.py")["code"] == "not_indexed"
    assert len(desk.get("search", q="with_tax")["hits"]) == 1
