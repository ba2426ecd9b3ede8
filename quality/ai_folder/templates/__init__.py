"""The text of each generated file is the Jinja file of that name in this folder."""

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from quad.core.markdown import as_code
from quad.core.text import one_line
from quad.security.masking import mask


def _some_code(items: Sequence[str], most: int) -> str:
    more = f", and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(as_code, items[:most])) + more


_environment = Environment(
    loader=PackageLoader("quality.ai_folder", "templates"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters |= {
    "code": as_code,
    "some_code": _some_code,
    "files": lambda count: f"{count:,} file{'s' * (count != 1)}",
    # Words from the repository, which must not become a link, a comment or a reference to a file.
    "words": lambda text: re.sub(r"([<\[\]]|^[#~])", r"\\\1", one_line(text).replace("`", "")),
}


def render_file(template: str, /, **values: Any) -> str:
    text = mask(_environment.get_template(template).render(**values))
    # A placeholder differs from one installation to the next, and the same code must give the same file.
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"\[secret-\w+]", "[secret]", text))
