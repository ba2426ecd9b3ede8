"""What the name of a setting says about its value."""

import enum
import functools
import re
from typing import NamedTuple

from detect_secrets.plugins.keyword import DENYLIST


class Evidence(enum.IntEnum):
    """What a value must look like, under a name, to be taken for a secret."""

    LONG_RANDOM = 1
    RANDOM = 2
    ANY_LITERAL = 3


class Name(NamedTuple):
    text: str
    words: tuple[str, ...]
    evidence: Evidence

    @property
    def is_setting(self) -> bool:
        """Written as a constant is, or qualified by a service. A form's label is neither."""
        return self.text.isupper() or not _SERVICES.isdisjoint(self.words)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Every name that `read_name` accepts has one of these in it. Text is searched in lower case.
HINT = re.compile(
    r"pass(?!ed|ing|es)|pw|psw|psk|pepper|secret|senha|salt|sig(?:nature)?\b|token|key|kennwort|cred|contrase|"
    r"connect(?:ion)?\(|cookie|auth(?!or(?!iz))|login\(|webhook"
)
_WORD = re.compile(r"[A-Z]+(?![a-zß-ÿ])|[A-Z]?[a-zß-ÿ]+")
_PASSWORD = re.compile(
    rf"\w*(?:{'|'.join(DENYLIST)}|passphrase|passwort|passcode|kennwort|senha|pswd|secret_?key|access_?key)s?"
    r"|(?:\w+_)?(?:(?:pg|ssh|require|store|root|admin|smtp|mysql|user)?pass|(?:root|bind|db)?pw|psk|pepper|masterauth)"
    r"|\w*(?:encryption|signing|master|license|licence|app|jwt|hmac|crypto|cipher|aes|consumer|subscription)_?key"
    r"|\w*(?:auth|api|access|bot|admin|secret|private|deploy|bearer|refresh|vault)_?token"
)
_TOKEN = re.compile(r"\w*(?:token|credential|cred|salt|auth|authorization|authenticate|login|connect|connection)s?")
_KEY = re.compile(r"\w*(?:key|key_data|cookie|webhook|webhook_url)s?|sig|signature")
_MENTIONS_A_SECRET = re.compile(r"passw|secret|(?:^|_)(?:pass|pwd|token|credentials?)(?:_|$)|(?:api|private)_?key")
_SERVICES = word_set("db database mysql postgres pg redis mongo smtp mail ldap ftp root admin jwt client api app")
# These say which one, or in what encoding, and leave it a secret.
_SUFFIXES = word_set(
    "prod production dev development staging stage test testing live local old new default value val base b v hex "
    "hash plain raw str string fallback fallbacks primary secondary ro rw confirmation encoded"
)
# These make it a fact about a secret.
_DESCRIBES = word_set(
    "url uri endpoint file filename path dir name names field id ids type label title text message msg error hint help "
    "header prefix pattern regex regexp format length len size algorithm alg class ref param env var version timeout "
    "ttl expiry expires lifetime policy template chars arn placeholder encoder hasher hashers validators input route"
)
_NOT_A_CREDENTIAL = word_set("public pub publishable site cache primary foreign sort partition idempotency page gpg")
_ABOUT_A_PASSWORD = word_set(
    "change changed reset forgot forgotten invalid wrong incorrect missing show hide enter confirm repeat update edit "
    "has is use no error err label msg empty weak ask prompt required allow enable toggle existing"
)


def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text))


def _evidence(text: str, words: tuple[str, ...]) -> Evidence | None:
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words = words[:-1]
    if not words:
        return None
    if text in ("PWD", "OLDPWD"):  # Usually the working directory.
        return Evidence.RANDOM
    joined = "_".join(words)
    if _PASSWORD.fullmatch(joined):
        is_label = not _ABOUT_A_PASSWORD.isdisjoint(words[-3:]) or words == ("pass",) or joined.endswith("secrets")
        return Evidence.RANDOM if is_label else Evidence.ANY_LITERAL
    if not _NOT_A_CREDENTIAL.isdisjoint(words[-3:]):
        return None
    if _TOKEN.fullmatch(joined):
        return Evidence.RANDOM
    if _MENTIONS_A_SECRET.search(joined) and words[-1] not in _DESCRIBES:
        return Evidence.RANDOM
    if _KEY.fullmatch(joined):
        return Evidence.RANDOM if text.isupper() and len(words) > 1 else Evidence.LONG_RANDOM
    return None


@functools.lru_cache(maxsize=8192)
def read_name(text: str) -> Name | None:
    """None for a name that suggests no secret."""
    words = words_of(text)
    evidence = _evidence(text, words)
    return Name(text, words, evidence) if evidence else None
