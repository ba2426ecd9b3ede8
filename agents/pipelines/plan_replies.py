"""Reads the plan in a model's reply."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from gitops.edits import EditRefused, find_json_object
from tickets.models import Complexity
from tickets.services import PlannedStep

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Lenient(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _treat_null_as_absent(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class Analysis(_Lenient):
    complexity: Annotated[Complexity, BeforeValidator(lambda value: str(value).strip().lower())]
    estimated_hours: float | None = Field(None, ge=0, le=100_000)
    affected_layers: Names = Field([], max_length=20)
    suggested_files: Names = Field([], max_length=100)


class Subtask(_Lenient):
    title: str = Field(pattern=r"\w")
    description: str = Field("", max_length=20_000)
    layer: str = ""
    suggested_files: Names = Field([], max_length=100)
    order: float = 0


class Split(_Lenient):
    subtasks: list[Subtask] = Field([], max_length=30)

    @property
    def steps(self) -> list[PlannedStep]:
        ordered = sorted(self.subtasks, key=lambda subtask: subtask.order)
        return [PlannedStep(step.title, step.description, [step.layer], step.suggested_files) for step in ordered]


class Plan(Split):
    analysis: Analysis
    claims: dict[str, Any] = {}  # The whole reply, for the gates, which pass over what they cannot read.


Shape = TypeVar("Shape", bound=Split)


def _validated(shape: type[Shape], found: dict[str, Any]) -> Shape:
    try:
        return shape.model_validate(found | {"claims": found})
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
        raise EditRefused(" ".join(faults)) from error


def read_plan(reply: str) -> Plan:
    return _validated(Plan, find_json_object(reply, "analysis"))


def read_subtasks(reply: str) -> list[PlannedStep]:
    return _validated(Split, find_json_object(reply, "subtasks")).steps
