"""The configuration file's shape, and reading it with errors that name the line."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Any, Literal

from django.conf import settings
from django.core.exceptions import ValidationError as DjangoValidationError
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from agents.gateway.activities import Tier
from agents.gateway.kinds import Kind
from gitops.edits import decode_text
from gitops.models import validate_repository_name
from quad.accounts.forms import AddressField
from quad.accounts.models import Role, validate_project_key
from quad.core.errors import InvalidInput

Place = Sequence[str | int]


def _checked_by(validator: Any) -> AfterValidator:
    def check(value: str) -> str:
        try:
            return validator(value) or value
        except DjangoValidationError as error:
            raise ValueError(" ".join(error.messages)) from None

    return AfterValidator(check)


def _refuse_true_and_false(value: Any) -> Any:
    """They would pass for 1 and 0, so that `max_files = false` would be the strictest limit, not none."""
    if isinstance(value, bool):
        raise ValueError("write a number here")
    return value


def _require_a_slug(name: str) -> str:
    if not re.search("[A-Za-z0-9]", name):
        raise ValueError("it needs a plain letter or digit (a-z, 0-9), from which its address is made")
    return name


Whole = Annotated[int, BeforeValidator(_refuse_true_and_false)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Dollars = Annotated[Decimal, Field(ge=0, lt=10**8)]
Count = Annotated[Whole, Field(ge=0, le=1000)]
Percent = Annotated[Whole, Field(ge=0, le=100)]
Seconds = Annotated[Whole, Field(gt=0, le=86_400)]
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]

if TYPE_CHECKING:
    ForgeName = str
    GateName = str
else:
    ForgeName = Literal[tuple(settings.FORGES)]
    GateName = Literal[tuple(settings.GATES)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class MemberTable(_Table):
    email: Annotated[str, _checked_by(AddressField().clean)]
    role: Annotated[Role, AnyCase]


class ModelTable(_Table):
    name: Text
    tiers: list[Annotated[Tier, AnyCase]] | None = None
    input_usd_per_mtok: Dollars | None = None
    output_usd_per_mtok: Dollars | None = None
    context_tokens: Whole | None = Field(None, gt=0, le=10**8)
    tool_calls: bool | None = None
    images: bool | None = None


class ProviderTable(_Table):
    name: Text
    kind: Annotated[Kind, AnyCase]
    base_url: Text = ""
    api_key_env: Text = ""
    priority: Whole | None = Field(None, ge=0, le=30_000)
    timeout_s: Seconds | None = None
    is_local: bool | None = None
    models: list[ModelTable] = []


class SuiteTable(_Table):
    folder: Text | None = None
    setup_command: str | None = None
    build_command: str | None = None
    test_command: str | None = None
    reports: Text | None = None
    runtimes: list[Text] | None = None
    check_commands: list[str] | None = None
    services: list[Annotated[Literal["postgresql", "mysql", "redis"], AnyCase]] | None = None
    timeout_s: Seconds | None = None


class GatesTable(_Table):
    advisory: list[Annotated[GateName, AnyCase]] | None = None
    max_files: Count | None = None
    max_decisions: Count | None = None
    max_layers: Count | None = None
    max_assumed_percent: Percent | None = None
    max_ungrounded_percent: Percent | None = None
    min_confidence_percent: Percent | None = None
    min_decisions_to_block: Count | None = None
    max_minor_drifts: Count | None = None
    max_unflagged_files: Count | None = None


class RepositoryGatesTable(_Table):
    protected_paths: list[Text] | None = None
    max_changed_files: Count | None = None
    block_configuration: bool | None = None
    block_deletions: bool | None = None
    second_approver: bool | None = None
    automatic_draft: bool | None = None


class RepositoryTable(_Table):
    name: Annotated[str, Field(max_length=100), _checked_by(validate_repository_name)]
    project: Annotated[str, AfterValidator(str.upper), _checked_by(validate_project_key)]
    url: Text
    branch: Annotated[Text, Field(max_length=200)] = ""
    forge: Annotated[ForgeName, AnyCase] | None = None
    api_url: Text = ""
    token_env: Text = ""
    app_id: Annotated[Whole, Field(gt=0, lt=2**63)] | Annotated[Text, Field(max_length=100)] = ""
    app_private_key_env: Text = ""
    webhook_secret_env: Text = ""
    never_send: list[Text] | None = None
    local_only: list[Text] | None = None
    suites: list[SuiteTable] = []
    gates: RepositoryGatesTable | None = None


class Configuration(_Table):
    organization: Annotated[Text, Field(max_length=100), AfterValidator(_require_a_slug)]
    monthly_budget_usd: Dollars | None = None
    gates: GatesTable | None = None
    members: list[MemberTable] = []
    providers: list[ProviderTable] = []
    repositories: list[RepositoryTable] = []

    @model_validator(mode="after")
    def _refuse_repeats(self) -> "Configuration":
        for table, key in (("members", "email"), ("providers", "name"), ("repositories", "name")):
            names = [getattr(row, key) for row in getattr(self, table)]
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"[[{table}]] has {repeated[0]} twice. Keep one.")
        return self


_TABLES = (
    Configuration,
    MemberTable,
    ProviderTable,
    ModelTable,
    RepositoryTable,
    SuiteTable,
    GatesTable,
    RepositoryGatesTable,
)
_KEYS = {key for table in _TABLES for key in table.model_fields}


def line_of(text: str, place: Place) -> int:
    """The line of a key such as ("providers", 1, "kind") or, if the file lacks it, of its table."""
    lines, found, table = text.split("\n"), 0, ""
    for position, step in enumerate(place):
        following = place[position + 1 : position + 2]
        if isinstance(step, int):
            continue
        table = f"{table}.{step}".lstrip(".")
        headers = [n for n in range(found, len(lines)) if re.match(rf"\s*\[+\s*{re.escape(table)}\s*\]", lines[n])]
        if following and isinstance(following[0], int) and following[0] < len(headers):
            found = headers[following[0]]
            continue
        if following and isinstance(following[0], str) and headers:
            found = headers[0]
            continue
        end = next((n for n in range(found + 1, len(lines)) if lines[n].lstrip().startswith("[")), len(lines))
        keys = [n for n in range(found, end) if re.match(rf"""\s*["']?{re.escape(step)}["']?\s*=""", lines[n])]
        return (keys or headers or [found])[0] + 1
    return found + 1


def _explain(text: str, fault: Any) -> str:
    place = fault["loc"]
    key = next((step for step in reversed(place) if isinstance(step, str)), "")
    problem = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["type"] == "extra_forbidden":
        meant = get_close_matches(key.lower(), _KEYS, 1)
        where = (
            "It belongs in another table" if meant == [key] else f"Did you mean {meant[0]}?" if meant else "Remove it"
        )
        problem = f"unknown key. {where}"
    elif fault["type"] == "missing":
        problem = "this key is missing"
    elif fault["type"] == "list_type" and isinstance(fault["input"], dict):
        problem = "write this table's name in double brackets"
    elif fault["type"] == "list_type":
        problem = "write a list in square brackets, even for one value"
    elif fault["type"] == "model_type" and isinstance(fault["input"], list):
        problem = "write this table's name in single brackets"
    return f"line {line_of(text, place)}: {key}: {problem}" if key else problem


def _advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line itself is not repeated, since it may hold a secret that was pasted by mistake."""
    place = re.search(r"at line (\d+), column (\d+)", str(error))
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :] if place else ""
    if rest.startswith("```"):
        return "Remove the lines of ``` around it."
    if rest and not rest[0].isascii() and unicodedata.category(rest[0]) in ("Zs", "Cf"):
        return f"That is a {unicodedata.name(rest[0]).lower()}. Delete it, or type a plain space."
    return "Text goes in straight double quotes, and a number is written bare, with no unit."


def read_configuration(data: bytes) -> tuple[Configuration, str]:
    """The configuration, and the file's text."""
    decoded = decode_text(data)
    if decoded is None:
        raise InvalidInput("This is not a text file.")
    text = decoded.text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return Configuration.model_validate(tomllib.loads(text, parse_float=Decimal)), text
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"This is not valid TOML: {error}. {_advice(text, error)}") from error
    except ValidationError as error:
        raise InvalidInput("\n".join(_explain(text, fault) for fault in error.errors())) from error
