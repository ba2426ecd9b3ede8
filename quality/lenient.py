"""Reads advice from a model, where one malformed field should not cost the rest."""

from typing import Annotated, Any

from django.utils.text import Truncator
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_core import PydanticUseDefault

from quad.core.text import one_line
from quad.security.masking import mask

MAX_LINE_LENGTH = 1000

Line = Annotated[str, AfterValidator(lambda text: Truncator(one_line(mask(text))).chars(MAX_LINE_LENGTH))]
IgnoringCase = BeforeValidator(lambda word: str(word).strip().lower().replace("-", "_").replace(" ", "_"))
OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class LenientModel(BaseModel):
    """Every field needs a default."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _default_if_malformed(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise PydanticUseDefault from None


def text_as(field: str) -> BeforeValidator:
    """Lets bare text stand for an object with only this field."""
    return BeforeValidator(lambda given: {field: given} if isinstance(given, str) else given)
