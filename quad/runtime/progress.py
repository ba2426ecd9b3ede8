"""Progress goes to standard error, so that a command's standard output stays fit for a script."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


@contextmanager
def step(title: str) -> Iterator[None]:
    started = time.monotonic()
    if not console.is_terminal:
        console.print(f"{title}…")
    with console.status(Text(title)):
        yield
    if console.is_terminal:
        console.print(Text.assemble(("✓ ", "green"), title, (f"  {time.monotonic() - started:.1f} s", "dim")))
