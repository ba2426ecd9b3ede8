import pytest

from tests.gitops.edits.replies import applied, as_json, in_every_form, refusal

BODY = "start\none\ntwo\nthree\nend\n"
PLAIN = [
    "# ... rest of the function unchanged ...",
    "// ... existing code ...",
    "// rest of the method remains the same",
    "/* existing implementation */",
    "{/* ... other components ... */}",
    "<!-- rest of the file unchanged -->",
    "-- (remaining columns omitted)",
    "; same as before",
    "% previous code here",
    "' Rest of code",
    "REM existing code",
    "(* unchanged *)",
    "{# existing markup #}",
    "<%# ... %>",
    '"""... existing code ..."""',
    "[rest of the document unchanged]",
    "(remaining sections unchanged)",
    "... existing code ...",
    "# …",
    "// ...",
    "# Keep existing validation logic",
    "// code omitted for brevity",
    "// (no changes)",
    "# the rest stays the same",
    "pass  # rest unchanged",
    "void fill() { /* unchanged */ }",
    "# ... validation ...",
    "# ...existing code...",
    "// ... (keep the other handlers)",
    "# <unchanged>",
]
REAL = [
    "# Wait for the other workers...",
    "# Return the original value",
    "# Existing users keep their plan",
    "const { a, ...rest } = props;",
    "...rest,",
    "...existing,",
    "...other.items",
    "...(existing ?? {}),",
    "*rest, last = items",
    "* remaining",
    'print("... existing code ...")',
    'log("# rest unchanged")',
    "#include <other>",
    "#rest {",
    "x = a[...]",
    "f(args...)",
    "# Loading...",
    "(rest items)",
    "...     ...",
]


@in_every_form
@pytest.mark.parametrize(
    "line", [*PLAIN, "...", "void fill() { ... }", "# the body is left unchanged from the old version"]
)
def test_a_placeholder_never_replaces_code(form, line):
    reply = form("f.py", (BODY, f"start\n    {line}\nend"))
    assert "in place of real content" in str(refusal({"f.py": BODY}, reply))


@pytest.mark.parametrize("line", [*PLAIN, "..."])
def test_added_code_does_not_hide_one(line):
    reply = as_json("f.py", (BODY, f"start\n{line}\n1\n2\n3\n4\n5\nend"))
    assert "in place of real content" in str(refusal({"f.py": BODY}, reply))


@pytest.mark.parametrize("line", REAL)
def test_real_code_and_comments_pass(line):
    assert applied({"f.py": BODY}, as_json("f.py", (BODY, line))) == {"f.py": f"{line}\n"}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("f.py", "# ... existing code ...\na", "# ... existing code ...\nb"),
        ("f.py", "def f():\n    pass", "def f():\n    ..."),
        ("f.py", "def f():\n    ...", "def f(x):\n    ...\ndef g():\n    ..."),
        ("f.py", "def f():\n    a\n    b", "@abstractmethod\ndef f():\n    ..."),
        ("f.py", "a = 1", "# Other settings\na = 2"),
        ("f.py", "a = 1", "a = 2  # same as above"),
        ("f.py", "a", "a\n# the remaining items are left unchanged\nb"),
        ("f.py", "return x", "# Leave the input unchanged\nreturn x.copy()"),
        ("f.md", "Use it:", "Use it:\n```\n// ... existing code ...\n```"),
        ("f.md", "# Misc", "# Other options"),
        ("f.yaml", "a: 1", "a: 2\n..."),
    ],
)
def test_lookalikes_that_lose_nothing_pass(path, old, new):
    assert applied({path: f"{old}\n"}, as_json(path, (old, new))) == {path: f"{new}\n"}
