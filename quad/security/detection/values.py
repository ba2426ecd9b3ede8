"""Distinguishes a secret from the references, labels and code that may follow a name such as `password`."""

import re
from itertools import pairwise

from detect_secrets.filters.heuristic import is_potential_uuid, is_sequential_string
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

from quad.security.detection.names import Evidence, Name, word_set, words_of

MIN_LENGTH = 4
MAX_JUDGED_LENGTH = 256
MIN_RANDOM_LENGTH = 8
MIN_KEY_LENGTH = 16
MIN_KEY_ENTROPY = 3.0  # Bits per character.

_entropy = Base64HighEntropyString().calculate_shannon_entropy
_TEMPLATE = re.compile(
    r"\$\{[^{}]*\}|\{\{.*\}\}|\{%.*%\}|<%.*%>|<\?.*\?>|[#%]\{.*\}|\$\([^()]*\)|%\(\w+\)[sr]|\[secret(?:-[0-9a-f]{10})?\]"
    r"|\{(?:\d?|\$?[A-Za-z_]+\d?(?:[.\[(!:][^{}]*)?)\}"
)
_STAND_IN = re.compile(
    r"\$(?:[A-Z_][A-Z_\d]*|[a-z_:A-Z]+\d?|\d)(?:(?:\.|->|/)[\w./>-]+)?|\$?\{\{.*|\$[{(][\w.]+(?:[\s:].*)?|%[\w.():]+%|"
    r"%\d*[sdvqr]|@[A-Za-z_.]+@?|<[^<>]*>|\[[A-Za-z_ ]*\]|__\w+__|[*xX•._#-]+|\W*|`.*`|(?:ENC|vault|op)[(\[:].*"
)
_LOCATION = re.compile(
    r"(?:\.{0,2}|~)(?:/[a-z_.{$][\w.{}$-]*)+/?|[A-Z]:\\.*|(?:[a-z][a-z\d+]*:)+//\S*|(?:arn|classpath|file):.*"
    r"|[\w./-]+\.(?:txt|json|ya?ml|html|pem|key|crt|jks|p12|py|js|ts|php|rb|env|xml|conf|com|org|net|io|local)(?::\d+)?"
    r"|[\w.+-]+@[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}"
)
_VOCABULARY = word_set(
    "password passwords passwd passphrase pass pwd pw secret secrets token tokens key keys credential credentials "
    "api apikey auth access refresh client bearer basic user username email name id x new old current confirm hash "
    "your here the a an my test example dummy fake sample placeholder value field input foo bar baz todo"
)
_KEYWORDS = word_set(
    "null nil none undefined true false yes no on off str string bytes int bool boolean any text char varchar number "
    "object required optional nullable hidden redacted filtered masked empty unknown default inherit write read self"
)
_PROSE = word_set(
    "the a an is are was be been to of for your you not must should please enter and or with in has have can cannot "
    "password passwords token secret key if this that it use used will"
)
_VERSION = re.compile(r"[~^<>=v ]*\d{1,4}\.\d{1,3}\.(?:\d{1,3}|x)(?:-(?:alpha|beta|rc)[.\d]*)?")
_SYMBOL = re.compile(r"[!#$%&*+?@^~]")
_RUN = re.compile(r"[A-Za-z0-9]+")
_NUMBERED_WORD = re.compile(r"[A-Za-z]+\d?|\d+[a-z]{0,2}|[A-Za-z]*(?:(?i:sha|base|utf|int|aes|md|[hr]s|v)\d+[A-Za-z]*)")


def is_reference(value: str) -> bool:
    """Whether it stands for a value that is kept elsewhere."""
    if _STAND_IN.fullmatch(value):
        return True
    rest, count = _TEMPLATE.subn(" ", value)
    return count > 0 and not any(map(looks_random, rest.split()))


def _is_noise(run: str) -> bool:
    if run.isalpha():
        changes = sum(one.islower() != other.islower() for one, other in pairwise(run))
        return len(run) >= 12 and changes > 0.45 * len(run)
    return len(run) >= 4 and not _NUMBERED_WORD.fullmatch(run)


def looks_random(value: str) -> bool:
    """Whether it is unlike a word, a name or a number."""
    value = value[:MAX_JUDGED_LENGTH]
    if len(value) < 6 or " " in value:
        return False
    runs = _RUN.findall(value)
    if _SYMBOL.search(value) and any(map(str.isalpha, value)) and any(map(str.isdigit, value)):
        return True
    return any(map(_is_noise, runs)) or is_potential_uuid(value)


def is_key(value: str) -> bool:
    """Whether it could have come from a generator of keys."""
    value = value[:MAX_JUDGED_LENGTH]
    noise = sum(len(run) for run in _RUN.findall(value) if _is_noise(run))
    is_long = noise >= MIN_KEY_LENGTH or (len(value) == 36 and is_potential_uuid(value))
    return is_long and " " not in value and _entropy(value) >= MIN_KEY_ENTROPY and not is_sequential_string(value)


def is_generic(value: str, own_words: tuple[str, ...] = ()) -> bool:
    """Whether it is a language's keyword, or names a secret instead of being one: `null`, `new_password`."""
    words = set(words_of(value))
    is_a_name = re.fullmatch(r"[A-Za-z_.:\[\] /-]+\d?\]?", value) is not None
    return is_a_name and bool(words) and words <= {*_VOCABULARY, *_KEYWORDS, *own_words}


def _is_label(value: str, name: Name, is_config: bool) -> bool:
    words = words_of(value)
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value) or value.endswith((":", "...", "…")):
        return True
    if " " in value and not _PROSE.isdisjoint(words):
        return True
    if name.is_setting or is_config or any(map(str.isdigit, value)):
        return False
    is_translation = not value[0].islower() and not _SYMBOL.search(value) and value[1:] == value[1:].lower()
    return is_translation or (len(words) > 1 and name.words[-1] in words)


def is_secret(value: str, name: Name, *, is_config: bool = False) -> bool:
    """Whether a literal under this name is a secret. In a configuration file, a bare word is no label."""
    if len(value) > MAX_JUDGED_LENGTH:
        return is_key(value[:MAX_JUDGED_LENGTH].split("\\n")[0]) and not _LOCATION.fullmatch(value[:MAX_JUDGED_LENGTH])
    if len(value) < MIN_LENGTH or is_reference(value) or is_generic(value, name.words) or _VERSION.fullmatch(value):
        return False
    if _LOCATION.fullmatch(value):
        return "webhook" in name.words and any(map(is_key, value.split("/")[3:]))
    match name.evidence:
        case Evidence.LONG_RANDOM:
            return is_key(value)
        case Evidence.RANDOM:
            return len(value) >= MIN_RANDOM_LENGTH and looks_random(value) and not re.search(r"\w=[^=]|\\[dws]", value)
        case Evidence.ANY_LITERAL:
            return looks_random(value) or not _is_label(value, name, is_config)
