"""The condition simplifier. Pure: no Django, no model, no disk and no network."""

from quality.logic.answers import simplify
from quality.logic.errors import Refused

__all__ = ["Refused", "simplify"]
