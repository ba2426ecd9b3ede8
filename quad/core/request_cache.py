"""A page and its fragments ask for many of the same things. Within `request_cache`, each is read once."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

_answers: ContextVar[dict[Any, Any] | None] = ContextVar("shared reads", default=None)


@contextmanager
def request_cache() -> Iterator[None]:
    """Also a decorator. Nothing inside it may write, or later reads would be out of date."""
    before = _answers.set({})
    try:
        yield
    finally:
        _answers.reset(before)


def cached_per_request(function: Callable[P, T]) -> Callable[P, T]:
    """For a function whose arguments are hashable, and whose callers leave its answer as it is."""

    @functools.wraps(function)
    def read(*args: P.args, **kwargs: P.kwargs) -> T:
        if (answers := _answers.get()) is None:
            return function(*args, **kwargs)
        if (key := (function, args, *kwargs.items())) not in answers:
            answers[key] = function(*args, **kwargs)
        return cast(T, answers[key])

    return read
