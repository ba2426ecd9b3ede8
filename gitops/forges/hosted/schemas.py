"""The parts from which each forge's answers are described. Each answer is checked, whatever the forge sent."""

import re
from typing import Annotated, Self
from urllib.parse import urljoin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from quad.core.text import storable

_WEB_ADDRESS = r"^https?://[^\s\x00]+$"


def _as_text(value: object) -> object:
    return storable(value) if isinstance(value, str) else "" if value is None else value


# These end up in git's arguments, in paths and in links.
CommitId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})?$"), BeforeValidator(_as_text)]
WebAddress = Annotated[str, Field(pattern=_WEB_ADDRESS)]
Number = Annotated[int, Field(gt=0, lt=2**31)]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Text = Annotated[str, BeforeValidator(_as_text)]


def link(url: str, site: str = "") -> str:
    """Whoever may post a status chooses its link, so a bad one is dropped and does not spoil the list."""
    url = urljoin(site, url) if re.match(r"/\w", url) else url
    return url if re.fullmatch(_WEB_ADDRESS, url) else ""


class Answer(BaseModel):
    model_config = ConfigDict(from_attributes=True, hide_input_in_errors=True)

    @classmethod
    def list_from(cls, answer: object) -> list[Self]:
        if not isinstance(answer, list):
            raise ValueError("Expected a list.")
        return [cls.model_validate(item) for item in answer]


class Identified(Answer):
    id: Id


class Named(Answer):
    name: Text
