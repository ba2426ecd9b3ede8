"""The request and the answer, as the API and the command exchange them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError, model_validator
from pydantic.json_schema import WithJsonSchema

from quality.simplifier.errors import Refused

MAX_BRANCHES = 5_000
_TYPE_NAMES = {"bool": "boolean", "int": "integer"}

Text = Annotated[str, StringConstraints(pattern=r"\S")]
# OpenAPI 3.0 has no type for null.
Number = Annotated[int | None, WithJsonSchema({"type": "integer"})]
Bound = Annotated[Number, Field(ge=-(10**29), le=10**29)]


class _Received(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError("Input should be an object")
        return {key: value for key, value in data.items() if value is not None}


def _full_type_name(name: Any) -> Any:
    return _TYPE_NAMES.get(name, name) if isinstance(name, str) else name


class LogicVariable(_Received):
    type: Annotated[Literal["boolean", "integer"], BeforeValidator(_full_type_name)]
    min: Bound = None
    max: Bound = None

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is greater than max")
        return self


def _as_variable(data: Any) -> Any:
    return {"type": data} if isinstance(data, str) else data


class LogicMetadata(_Received):
    line: Number = None
    has_side_effects: bool = False


class LogicBranch(_Received):
    condition: Text
    output: Text
    metadata: LogicMetadata = Field(default_factory=LogicMetadata)


class LogicContext(_Received):
    language: str = "generic"
    preserve_order: bool = False
    already_analyzed: bool = False
    original_code: str = ""


class Simplification(_Received):
    variables: dict[str, Annotated[LogicVariable, BeforeValidator(_as_variable)]] = Field(
        description='A variable may also be given as its type alone, such as "boolean".'
    )
    branches: Annotated[list[LogicBranch], Field(min_length=1, max_length=MAX_BRANCHES)]
    default: str = ""
    context: LogicContext = Field(default_factory=LogicContext)


def read_request(data: object) -> Simplification:
    try:
        return Simplification.model_validate(data)
    except ValidationError as error:
        faults = error.errors(include_input=False)[:5]
        described = (f"{'.'.join(map(str, it['loc'])) or 'request'}: {_plainly(it['msg'])}." for it in faults)
        raise Refused(" ".join(described)) from None


def _plainly(message: str) -> str:
    return "It must not be blank" if "match pattern" in message else message.removeprefix("Value error, ")


class SimplifiedBranch(BaseModel):
    condition: str
    output: str


class DeadCode(BaseModel):
    branch_index: int
    reason: Literal["covered", "contradictory"]
    line: Number = None


class BranchOverlap(BaseModel):
    branches: list[int]
    example: dict[str, bool | int]


class LogicAnalysis(BaseModel):
    dead_code: list[DeadCode] = []
    coverage_gaps: list[str] = []
    coverage_percent: float = 100
    overlaps: list[BranchOverlap] = []
    is_truncated: bool = False


class LogicSuggestion(BaseModel):
    kind: Literal["simplification", "no_change", "dead_code", "coverage", "already_analyzed"]
    message: str
    code: str = ""


class LogicMetrics(BaseModel):
    original_branches: int
    simplified_branches: int
    complexity_reduction: float


class SimplificationAnswer(BaseModel):
    simplified_branches: list[SimplifiedBranch]
    analysis: LogicAnalysis
    suggestions: list[LogicSuggestion]
    metrics: LogicMetrics
