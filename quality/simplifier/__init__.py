"""The condition simplifier. Pure: no Django, no model, no disk and no network."""

from quality.simplifier.answers import simplify
from quality.simplifier.errors import Refused

__all__ = ["Refused", "simplify"]
