"""Which of a repository's files a run does not get, and which secret ones it gets because the tests need them."""

import functools
import re
from collections.abc import Iterator

from gitops.git.trees import Tree
from gitops.mirrors.checkouts import Omission
from gitops.models import Repository
from gitops.path_rules import DEFAULT_NEVER_SEND, matches
from quality.environments.dotenv_files import without_secrets
from quality.runners.suite import is_among

SESSION_LOGS = ".ai/sessions/"
MAX_FIXTURE_BYTES = 64 * 1024
_FIXTURES = (
    ".env.test .env.test.* .env.tests .env.testing .env.ci .env.e2e test.env tests.env *.test.env ci.env "
    "test/ tests/ spec/ e2e/ cypress/ __tests__/ testdata/ test[-_]data/ fixtures/ __fixtures__/ test[-_]fixtures/"
)
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export )?[\w.-]+[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?: #.*)?$)""", re.M)


@functools.lru_cache(maxsize=64)
def _own_patterns(never_send: str) -> str:
    usual = set(DEFAULT_NEVER_SEND.splitlines())
    return "\n".join(line for line in never_send.splitlines() if line.strip() not in usual)


def is_withheld(repository: Repository, path: str) -> bool:
    """A fixture that only the default rules cover is given to runs. One that the team's own rule names is not."""
    if not repository.path_rules.never_send(path):
        return False
    return not is_among(_FIXTURES, path) or matches(_own_patterns(repository.never_send), path)


def visible_part(repository: Repository, tree: Tree) -> Tree:
    """What a run gets. Trees that differ only in what it does not get share their runs."""
    hidden = (path for path in tree.entries if path.startswith(SESSION_LOGS) or is_withheld(repository, path))
    return tree.with_entries(dict.fromkeys(hidden))


def may_have_stand_in(repository: Repository, tree: Tree, path: str) -> bool:
    """A file that only the default rules keep back may be imitated. One that the team's own rule names may not."""
    is_usual = repository.path_rules.never_send(path) and not matches(_own_patterns(repository.never_send), path)
    return is_usual and tree.entries[path].size <= MAX_FIXTURE_BYTES


def _has_stand_in(repository: Repository, tree: Tree, path: str) -> bool:
    is_dotenv = path.rpartition("/")[2] == ".env"
    return is_dotenv and is_withheld(repository, path) and may_have_stand_in(repository, tree, path)


def stand_ins(repository: Repository, tree: Tree) -> dict[str, bytes]:
    """What runs get in the place of withheld files."""
    paths = [path for path in tree if _has_stand_in(repository, tree, path)]
    shown = tree.with_entries(dict.fromkeys(filter(repository.path_rules.restricts, tree))) if paths else tree
    return {path: without_secrets(tree[path], shown) for path in paths}


def withheld_files(repository: Repository, tree: Tree) -> list[Omission]:
    reasons = ("it matches a “never send” rule", "it matches a “never send” rule, so runs get a copy with no secrets")
    paths = (path for path in tree if is_withheld(repository, path))
    return [Omission(path, reasons[_has_stand_in(repository, tree, path)]) for path in paths]


def _values_in(text: str) -> Iterator[str]:
    for groups in _ASSIGNMENT.findall(text):
        yield from "".join(groups).splitlines()
    # The lines of a key, and the words of a format such as .netrc.
    yield from (word for word in _ASSIGNMENT.sub("", text).split() if not word.isalpha() and "-----" not in word)


def fixture_values(repository: Repository, tree: Tree) -> list[str]:
    """What must be masked in the output of a run on this tree, which is a visible part."""
    rules = repository.path_rules
    paths = [path for path in tree if rules.never_send(path) and tree.entries[path].size <= MAX_FIXTURE_BYTES]
    texts = (re.sub(r"(?m)^\s*#.*", "", content.decode(errors="replace")) for _, content in tree.read_many(paths))
    return sorted({value.strip() for text in texts for value in _values_in(text.replace("\r\n", "\n"))})
