"""Why a request to a provider failed, and what to do about it.

This reads the provider's own answer, because litellm's exceptions lose the status, the headers or the cause.
"""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum

from quad.core.text import one_line
from quad.security.masking import mask


@dataclass(frozen=True)
class _Handling:
    summary: str
    next_step: str
    # How long other providers go first.
    rest_seconds: int = 0
    # How often a job waits and asks again, when no provider has answered.
    waits: int = 0
    # The field of the provider's admin page that cures it, and the words of a link to that.
    cure: tuple[str, str] | None = None


_ADDRESS = ("base_url", "Check the base URL")
_MODELS = ("", "Check the models")


class Problem(Enum):
    RATE_LIMITED = _Handling("is limiting the rate of calls", "Try again later, or add a second provider.", 30, 5)
    OVERLOADED = _Handling("is overloaded or failing", "Try again later, or add a second provider.", 30, 5)
    BROKEN = _Handling("broke off its reply", "Try again.", 30, 2)
    UNREACHABLE = _Handling(
        "could not be reached", "Check its base URL, and that the server is running.", 30, 2, _ADDRESS
    )
    TIMED_OUT = _Handling(
        "did not answer in time",
        "Try again, or raise its time-out in the admin.",
        60,
        cure=("timeout_s", "Raise the time-out"),
    )
    BAD_KEY = _Handling(
        "refused the API key",
        "Enter a valid key in the admin, under Providers.",
        300,
        cure=("new_key", "Enter a new key"),
    )
    NO_MONEY = _Handling(
        "says that the account is out of money", "Top it up, or raise its spend limit, on the provider's own site.", 300
    )
    WRONG_ADDRESS = _Handling(
        "did not answer as a model server", "Check its base URL and kind in the admin.", 60, cure=_ADDRESS
    )
    BARRED = _Handling("cannot be used", "An admin can correct it under Providers.", cure=("", "Correct the provider"))
    UNKNOWN_MODEL = _Handling(
        "does not know the model", "Check the model's name and the base URL in the admin.", cure=_MODELS
    )
    TOO_LONG = _Handling(
        "found the prompt too long", "Ask for less at once, or add a model with a larger context.", cure=_MODELS
    )
    DECLINED = _Handling("declined on grounds of content", "Reword the request, or use another model.")
    REFUSED = _Handling(
        "refused the request", "Reword the request, or check the model's settings in the admin.", cure=_MODELS
    )


class CallFailed(Exception):
    def __init__(
        self, problem: Problem, detail: str = "", *, may_be_billed: bool = False, retry_after: float | None = None
    ) -> None:
        self.problem = problem
        # Providers quote keys and prompts in their errors. Masking comes first, since half a secret has no shape.
        self.detail = one_line(mask(detail))[:300]
        self.may_be_billed = may_be_billed
        self.retry_after = retry_after
        super().__init__(problem.value.summary + (f" ({self.detail})" if self.detail else ""))


_NO_MONEY = re.compile(
    r"(?i)insufficient[_ ](?:quota|balance|credits|funds)|credit balance|billing_hard_limit|spend(?:ing)?[_ ]limit"
    r"|reached your (?:specified )?(?:workspace )?(?:API )?usage limits|key limit exceeded"
)
_DECLINED = re.compile(r"(?i)moderation|flagged|content[_ ](?:filter|policy|management)|safety system")
_BAD_KEY = re.compile(r"(?i)api[_ ]key[_ ](?:not valid|invalid|expired)|invalid[_ ]api[_ ]key")
_TOO_LONG = re.compile(
    r"(?i)context[_ ](?:length|window|size|limit)|(?:prompt|input) is too long|too many (?:input )?tokens"
    r"|exceeds the maximum number of tokens|maximum model length"
)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
# A proxy gave up waiting, and the model may have gone on working.
_GATEWAY_TIMEOUTS = (504, 524)


def _problem(status: int, body: str) -> Problem:
    if status == 402 or _NO_MONEY.search(body):
        return Problem.NO_MONEY
    if status == 429:
        return Problem.RATE_LIMITED
    if status in (400, 403) and _DECLINED.search(body):
        return Problem.DECLINED
    if status in (401, 403) or _BAD_KEY.search(body):
        return Problem.BAD_KEY
    if status == 413 or _TOO_LONG.search(body):
        return Problem.TOO_LONG
    if status >= 500 or status == 408:
        return Problem.OVERLOADED
    if status == 404:
        return Problem.UNKNOWN_MODEL
    return Problem.REFUSED if status >= 400 and status != 405 else Problem.WRONG_ADDRESS


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    in_body = _RETRY_DELAY.search(body)
    text = headers.get("retry-after") or (in_body[1] if in_body else "")
    try:
        seconds = float(text)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
        except (TypeError, ValueError):
            return None
    return min(max(0.0, seconds), 24 * 60 * 60) if math.isfinite(seconds) else None


def error_in(body: str) -> tuple[int | None, str] | None:
    """The code and message of a JSON error, in any provider's layout."""
    try:
        error = json.loads(body)
        error = (error[0] if isinstance(error, list) else error)["error"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not isinstance(error, dict):
        return (None, str(error)) if error else None
    code = error.get("code")
    return code if isinstance(code, int) else None, str(error.get("message") or error)


def failure_from(status: int, headers: Mapping[str, str], body: str) -> CallFailed:
    error = error_in(body)
    message = error[1] if error else "" if body.lstrip().startswith("<") else body
    return CallFailed(
        _problem(status, body),
        f"HTTP {status}: {message}" if message else f"HTTP {status}",
        may_be_billed=status in _GATEWAY_TIMEOUTS,
        retry_after=_retry_after(headers, body),
    )
