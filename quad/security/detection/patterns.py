"""Finds the secrets that can be told by their shape: tokens, passwords in addresses and private keys."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from detect_secrets.plugins.artifactory import ArtifactoryDetector
from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.azure_storage_key import AzureStorageKeyDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.gitlab_token import GitLabTokenDetector
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.pypi_token import PypiTokenDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.telegram_token import TelegramBotTokenDetector
from detect_secrets.plugins.twilio import TwilioKeyDetector

from quad.security.detection.values import is_reference, looks_random


class Span(NamedTuple):
    start: int
    end: int
    kind: str


# Only their patterns are used. Their `verify` methods would send a secret to its vendor.
_DETECTORS = [
    ArtifactoryDetector(),
    AWSKeyDetector(),
    AzureStorageKeyDetector(),
    DiscordBotTokenDetector(),
    GitLabTokenDetector(),
    MailchimpDetector(),
    PypiTokenDetector(),
    SendGridDetector(),
    SlackDetector(),
    SquareOAuthDetector(),
    TelegramBotTokenDetector(),
    TwilioKeyDetector(),
]
# Those patterns are slow on long texts, so they see only the words that could hold a token.
_LONG_WORD = re.compile(r"(?<![\w.:/+=-])[\w.:/+=-]{20,}+", re.ASCII)
_REST_OF_TOKEN = re.compile(r"(?>[\w-]|\.(?=\w))*+", re.ASCII)
_MIXED_RUN = re.compile(r"[A-Za-z]\d+[A-Za-z]|[A-Z]{12}|\d{8}|(?:[a-z][A-Z]+){2}")

# What detect-secrets lacks, or knows only in part.
# Each begins with a literal, which keeps the search fast. Group 1, where there is one, is the secret.
_SHAPES = [
    (kind, re.compile(pattern, re.ASCII))
    for kind, pattern in [
        (
            "API key",
            r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|(?:[a-z]+-)?(?=[A-Za-z]*\d)[A-Za-z0-9]{20}[\w-]*)",
        ),
        ("AWS secret key", r"_(?i:secret_access_key)[\"']?[ \t]*[:=][ \t]*[\"']?([A-Za-z0-9+/]{40})(?![A-Za-z0-9+/])"),
        ("Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})"),
        ("GitHub token", r"gh[pousr]_[A-Za-z0-9]{20,}"),
        ("GitHub token", r"github_pat_\w{22,}"),
        ("Google API key", r"AIza[\w-]{30,}"),
        ("Google OAuth secret", r"GOCSPX-[\w-]{20,}"),
        ("Hugging Face token", r"hf_[A-Za-z0-9]{30,}"),
        ("JSON web token", r"eyJ[\w-]{8,1000}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"),
        ("npm token", r"npm_[A-Za-z0-9]{36,}"),
        ("Slack token", r"x(?:oxe|app)-\d[A-Za-z0-9-]{10,}"),
        ("Stripe key", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
        ("Stripe key", r"whsec_[A-Za-z0-9+/]{24,}=*"),
        ("token in a URL", r"://(?=[A-Za-z_-]*\d)([\w-]{32,200})(?=@|:x-oauth-basic@)"),
        ("bearer token", r"Bearer (?=[A-Za-z_.~+/-]*\d)([\w.~+/-]{20,}=*)"),
        ("password in a header", r"[Aa]uthorization[\"']?: ?[\"']?Basic ([A-Za-z0-9+/]{12,}=*)"),
    ]
]
# A token may follow an escape such as \n, %3D or a terminal colour, but is not the end of a longer word.
_STARTS_A_WORD = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?=[_:])")
# A password may hold a slash or an at sign, but the path and the query that follow the host may hold one too.
_PASSWORD_IN_URL = re.compile(
    r"://[^\s/:\"'<>\[]{0,200}:((?>(?!://)[^\s\"'<>@]){1,500}+(?:@[^\s/?,\"'<>@]{0,100}+(?=@))*)@"
)
_STANDS_FOR_A_PASSWORD = re.compile(r"(?i)pass(?:word|wd)?|pwd")

_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# What may lie between two lines of a key: escapes, headers, quotes, and a listing's paths and line numbers.
_KEY_GAP = (
    r"(?>\\+[nrt]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|[\w./-]{1,200}[:-]\d+[:-]"
    r"|\d{1,7}(?![A-Za-z0-9+/=])|[bru](?=[\"'])|\+(?![A-Za-z0-9+/])|[^A-Za-z0-9+/]){0,300}+"
)
_KEY_LINE = re.compile(_KEY_GAP + r"(?<!-----)([A-Za-z0-9+/]++={0,2})")
_KEY_ENDS = re.compile(_KEY_GAP + r"(?<=-----)END [A-Z0-9 ]{0,30}PRIVATE KEY")
_MIN_FULL_LINE_LENGTH = 20

# An excerpt may hold a key's middle or end without its first line. PEM and OpenSSH wrap at 64 and 70 characters.
_MARGIN = (
    r"(?:^|\\n)(?:[\w./-]{1,200}[:-]\d+[:-]|[ \t]*+\d{1,7}(?=[ \t|:]))?(?>[ \t|:>#*\"'`-]|\+(?= )|[bru](?=[\"']))*+"
)
_LINE_ENDS = r"(?=\\[nr]|[ \t\r\"'`+,;\\]*$)"
_WRAPPED_LINE = re.compile(
    rf"(?m){_MARGIN}(\+?[A-Za-z0-9+/]{{62}}(?:[A-Za-z0-9+/]{{6}})?[A-Za-z0-9+/=]{{2}}){_LINE_ENDS}"
)
_ANY_LINE = re.compile(rf"(?m){_MARGIN}([A-Za-z0-9+/]{{2,77}}={{0,2}}){_LINE_ENDS}")
_KEY_END_MARK = re.compile(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY")
_PUBLIC_BLOCK = re.compile(r"-----BEGIN (?:CERTIFICATE|(?:RSA )?PUBLIC KEY)-----[^-]*")


def _key_line(line: re.Match[str]) -> Span:
    """Every line of a key has an even length, so an odd one that starts with a plus is from a diff."""
    start, end = line.span(1)
    return Span(start + (line[1].startswith("+") and len(line[1]) % 2), end, "private key")


def _key_lines(text: str, position: int) -> Iterator[Span]:
    """Each line is a secret of its own, so that the lines keep their numbers and any excerpt masks alike."""
    while line := _KEY_LINE.match(text, position):
        body, position = line[1], line.end()
        is_full = len(body) >= _MIN_FULL_LINE_LENGTH and not (body.isalpha() and len(body) < 64)
        if not (is_full or _is_padded_line(text, line) or _KEY_ENDS.match(text, position)):
            return
        yield _key_line(line)


def _is_padded_line(text: str, line: re.Match[str]) -> bool:
    return line[1].endswith("=") and re.compile(f"(?m){_LINE_ENDS}").match(text, line.end()) is not None


def _looks_random(run: str) -> bool:
    """Two fifths of base64 is lower case. A hexadecimal digest has one case only, and a long name is mostly lower."""
    return run != run.lower() and 0 < sum(map(str.islower, run)) < 0.7 * len(run)


def key_fragments(text: str) -> Iterator[Span]:
    for line in _WRAPPED_LINE.finditer(text):
        if _looks_random(line[1]):
            yield _key_line(line)
            if (last := _KEY_LINE.match(text, line.end())) and _is_padded_line(text, last):
                yield _key_line(last)
    for mark in _KEY_END_MARK.finditer(text):
        for line in _ANY_LINE.finditer(text, max(0, mark.start() - 500), mark.start()):
            if _KEY_ENDS.match(text, line.end()) and not (line[1].isalpha() and line[1].islower()):
                yield _key_line(line)


def _vendor_tokens(text: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text):
        for detector in _DETECTORS if _MIXED_RUN.search(word[0]) else ():
            for match in (match for pattern in detector.denylist for match in pattern.finditer(word[0])):
                start = word.start() + match.end() - len(match[0].lstrip("=:"))
                rest = _REST_OF_TOKEN.match(text, word.start() + match.end())
                end = rest.end() if rest else word.end()
                if _STARTS_A_WORD.match(text, start) and (looks_random(text[start:end]) or match[0][:4] == "AKIA"):
                    yield Span(start, end, detector.secret_type)


def _is_port_and_path(url: re.Match[str]) -> bool:
    """As in http://localhost:8000/users/@me."""
    is_web = url.string.endswith(("http", "https", "ws", "wss"), 0, url.start())
    return is_web and re.match(r"(?:\d{1,5}|\$\w+|\$?\{\w*\})[/?#]", url[1]) is not None


def known_shapes(text: str) -> Iterator[Span]:
    for kind, pattern in _SHAPES:
        position = 0
        while match := pattern.search(text, position):
            position = match.end()
            if _STARTS_A_WORD.match(text, match.start()):
                yield Span(*match.span(pattern.groups), kind)
    yield from _vendor_tokens(text)
    for match in _PASSWORD_IN_URL.finditer(text):
        if not (_STANDS_FOR_A_PASSWORD.fullmatch(match[1]) or is_reference(match[1]) or _is_port_and_path(match)):
            yield Span(*match.span(1), "password in a URL")
    for match in _KEY_BEGINS.finditer(text):
        yield from _key_lines(text, match.end())


def without_public_blocks(text: str) -> str:
    """A certificate's lines look like a private key's. Every position stays as it is."""
    return _PUBLIC_BLOCK.sub(lambda block: "." * len(block[0]), text)
