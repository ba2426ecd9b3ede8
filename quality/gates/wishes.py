"""What people have asked for, read from their own words. Where the words are unclear, nobody asked."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from quality.gates.paths import is_ci

_EDIT = (
    r"(?:(?:touch|edit|alter|add|adjust|fix|fold|break|tweak|mess)(?:e?s|ed|ing)?|modif\w+|(?:re)?writ(?:e|ing|ten)"
    r"|(?:chang|updat|delet|(?:re)?mov|replac|renam|merg|inlin|retir|eliminat|creat|disabl)(?:es?|ed|ing)"
    r"|drop(?:ped|ping)?|split(?:ting)?|deletion|removal|rid|rm)\b"
)
# "Tests do not run in CI" describes. To forbid, a negation must be an order, or be about editing.
_ORDER_NOT_TO = r"(?:^\W*|[,:(] *| [-\u2013\u2014]+ |\bplease )(?:do not|don['\u2019]t|never)"
_NOT_TO_EDIT = (
    r"(?:\b(?:do|does|must|should|shall|may|need|will|can) ?not|n['\u2019]t|\bnever)"
    rf"(?=(?:, [^,]{{1,40}},)?(?: (?!(?:so|and|but|then|because|please)\b)[\w'\u2019-]+){{0,8}}? {_EDIT})"
)
_NEGATED = re.compile(
    rf"^.*\b(?:(?:must|should) (?:not|never) (?:be {_EDIT}|change)|(?:must|should) (?:stay|remain)|out of scope)\b.*"
    rf"|(?:{_ORDER_NOT_TO}|{_NOT_TO_EDIT}|\bwithout|\bavoid|\bno (?:need|changes?) to|\bbut not|\bexcept|\bleave"
    r"|\bkeep(?! (?:fail|crash|break|tim|hang|restart|gett)ing\b))\b"
    r".*?(?=,? (?:but|and then) |, (?:just|only) |$)",
    re.IGNORECASE,
)
_REMOVE = (
    r"\b(?:delet(?:e|ing)|remov(?:e|ing)|drop(?:ping)?|(?:deletion|removal) of|get rid of|retire|eliminate|rm"
    r"|replace|merge|fold|inline|move|rename|split)\b"
)
# "Remove the rounding from tax.py" is about a part of the file, and "merge it into tax.py" keeps the file.
_NOT_A_PART = (
    r"(?:(?!\b(?:from|in|inside|within|of|into|to|with|by|for|on|so|because"
    r"|then|update|fix|change|adjust|edit|add)\b).){0,300}?"
)
# In "the rounding in tax.py should be removed", the file is not the subject.
_AS_SUBJECT = "".join(
    rf"(?<!\b{word} )(?<!\b{word} the )" for word in ("in", "inside", "within", "of", "from", "to", "for", "by", "with")
)
_SHOULD_GO = (
    r"(?:(?:,|,? and) [\w/-]+\.\w+)*(?: (?:file|module|folder))?(?: (?:is|are)(?: [\w-]+){1,4},? and)?"
    r" (?:can|could|may|should|must|will|(?:needs?|has|have|is|are|ought) to)(?: (?:\w+ly|now|also|all|both|just))?"
    r" (?:(?:be|get)(?: \w+ly)? (?:deleted|removed|dropped)\b|go\b(?! \w))"
)
_SOON_AFTER = r"[^\n]{0,300}\n?[^\n]{0,40}\b(?:delete|remove|drop)"
_DELETE_IT = (
    rf"(?:(?!, (?:removed )?line \d){_SOON_AFTER} (?:it|them|both)"  # In a comment on a line, "it" is the line.
    rf"|{_SOON_AFTER} (?:this|that|the|these|those) (?:whole )?(?:file|module|folder)s?)\b"
)
_CI_WORDS = re.compile(
    r"\b(?:ci|continuous integration|(?:github|gitea) (?:actions?|workflows?)"
    r"|(?:build|release|test) (?:pipeline|workflow)"
    r"|workflow file|jenkins|circleci|travis|buildkite)\b",
    re.IGNORECASE,
)
_DEPLOYMENT_WORDS = re.compile(
    r"\b(?:deployment|deploy (?:script|config\w*|step|job)|docker\w*|container image|kubernetes|k8s|helm|terraform"
    r"|ansible|heroku|nginx|serverless)\b",
    re.IGNORECASE,
)


def _sentences(text: str) -> Iterator[str]:
    """An item of a list is read as the end of the line that introduces the list."""
    lead = ""
    unwrapped = re.sub(r"(?<=[a-z,]) *\n(?=[a-z`])", " ", text.replace("\r", ""))
    for line in filter(str.strip, unwrapped.split("\n")):
        if item := re.match(r"\s*(?:[-*+]|\d+[.)]) +(.*)", line):
            line = f"{lead} {item[1]}"
        else:
            lead = re.split(r"[.!?;] ", line)[-1][-200:] if line.rstrip().endswith(":") else ""
        yield from re.split(r"(?<=[.!?;]) +", re.sub("[`*]", "", line))


def _whole(name: str) -> str:
    return rf"(?<![\w/.-])(?:\./)?{re.escape(name)}(?![\w/-]|\.\w)"


def _names_for(path: str) -> str:
    """A pattern for the path, or for any end of it."""
    steps = path.split("/")
    return "|".join(_whole("/".join(steps[first:])) for first in range(len(steps)))


def _folders_of(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield rf"{_whole(path + '/')}|{_whole(posixpath.basename(path))} (?:folder|directory|package|app)\b"


class Wishes:
    def __init__(self, texts: Iterable[str]) -> None:
        self._sentences = [_NEGATED.sub("", sentence[:2000]) for text in texts for sentence in _sentences(text)]
        self._text = "\n".join(self._sentences)

    def name(self, path: str) -> bool:
        return bool(re.search(_names_for(path), self._text))

    def mention_operations(self, path: str) -> bool:
        """Whether they name this CI or deployment file, or speak of its kind."""
        return self.name(path) or bool((_CI_WORDS if is_ci(path) else _DEPLOYMENT_WORDS).search(self._text))

    def ask_to_delete(self, path: str) -> bool:
        without_ending = posixpath.splitext(path)[0]
        stem = re.escape(posixpath.basename(without_ending)).replace("_", "[_ ]")
        module = [rf"\b{stem} (?:module|file|script|class|component|page|tests?)\b", rf"\b(?:module|file) {stem}\b"]
        module += [_whole(without_ending.replace("/", "."))] if "/" in path else []
        folders = "|".join(_folders_of(path)) or "(?!)"
        named = f"(?:{'|'.join([_names_for(path), *module, folders])})"
        asked = (
            rf"{_REMOVE}{_NOT_A_PART}{named}(?!['\u2019]s)",
            rf"{_REMOVE} (?:everything|(?:all )?(?:the )?files) (?:in|under) (?:the )?(?:{folders})",
            rf"{_AS_SUBJECT}{named}{_SHOULD_GO}",
            rf"(?<!\bin )(?<!\bof )(?<!\bfrom ){named}{_DELETE_IT}",
        )
        return any(re.search(pattern, self._text, re.IGNORECASE) for pattern in asked)
