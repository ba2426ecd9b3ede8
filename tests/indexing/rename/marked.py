"""Test files in which «marks» stand round what a rename must rewrite; «a→b» also says into what."""

import re

from indexing.rename import Codebase, Rename, apply_rename, plan_rename

MARK = re.compile("«([^»→]*)(?:→([^»]*))?»")


def codebase(files):
    return Codebase({MARK.sub(r"\1", path): MARK.sub(r"\1", text).encode() for path, text in files.items()})


def plan(files, old, new, **options):
    return plan_rename(codebase(files), Rename(old, new, **options))


def check(files, old, new, **options):
    """Rename, and require that exactly the marked places change, in paths too. Return the plan."""
    code, planned = codebase(files), plan(files, old, new, **options)
    changed = apply_rename(code, [match for match in planned.matches if match.is_default], planned.moves)
    result = {path: content.decode() for path, content in {**code.files, **changed}.items() if content is not None}

    def expect(text):
        return MARK.sub(lambda mark: mark[2] or new, text)

    expected = {expect(path): expect(text) for path, text in files.items()}
    differing = {path: text for path, text in result.items() if text != expected.get(path)}
    assert result == expected, "\n".join(f"--- {path}\n{text}" for path, text in differing.items())
    return planned


def offered(planned):
    return [(match.path, match.line, match.place) for match in planned.matches if not match.is_default]
