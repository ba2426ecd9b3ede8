import pytest

from quality.validation.changed_files import ChangedText
from quality.validation.syntax import find_syntax_errors


def check(path, old, new):
    return find_syntax_errors(ChangedText(path, path, old, new))


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("a.py", "x = 1\n", "x = 1\ndef f(:\n    pass\n", 2),
        ("a.py", "def f():\n    a = 1\n", "def f():\n    a = 1\n      b = 2\n", 3),
        ("a.py", "def f():\n    return 1\n", "def f():\nreturn 1\n", 2),
        ("a.py", "def f():\n    a = 1\n", "def f():\n    a = 1\nreturn a\n", 3),
        ("a.py", None, "f(a=1, a=2)\n", 1),
        ("a.py", "x = 1\n", 'x = 1\nprint(f"{x")\n', 2),
        ("a.py", "type A = int\n", "type A = int\nx = (1 +* 2\n", 2),
        ("a.js", "let a = 1;\n", "let a = 1;\nconst b = ;\n", 2),
        ("a.js", None, "const b = a && ;\n", 1),
        ("a.ts", None, "function f(a: number {\n  return a;\n}\n", 1),
        ("a.tsx", None, "const a = <b>{x</b>;\n", 1),
        ("A.java", None, "class A {\n  int f() { return 1 }\n}\n", 2),
        ("a.go", None, "package a\n\nfunc f( {\n}\n", 3),
        ("a.rs", None, "fn f() {\n    let x = ;\n}\n", 2),
        ("a.rb", None, "def f(a\n", 1),
        ("a.php", None, "<?php\n$a = ;\n", 2),
        ("a.c", "int f(void) { return 1; }\n", "int f(void) { return g(1; }\n", 1),
        ("A.cs", "class A { }\n", "class A { void F() { }\n", 1),
        ("a.kt", "fun f() {}\n", "fun f( {}\n", 1),
        ("a.c", "int a;\n", "<<<<<<< HEAD\nint a;\n=======\nint b;\n>>>>>>> other\n", 1),
        ("package.json", '{"a": 1}', '{\n"a": 1\n"b": 2}', 3),
        ("package.json", '{"a": 1}', '{"a": 1,}', 1),
        ("data.json", '{"a": 1}', '// why\n{"a": 1}', 1),
        ("data.json", None, '{"a": 1,}', 1),
        ("tsconfig.json", '// why\n{"a": 1,}', '// why\n{"a": 1 "b"}', 2),
        ("custom.json", '// why\n{"a": 1}', '// why\n{"a": 1 "b"}', 2),
        ("ci.yml", "a: ${{ b }}\n", "a: ${{ b }}\n  c: 1\n", 2),
        ("a.toml", "a = 1\n", "a = 1\na = 2\n", 2),
    ],
)
def test_a_new_error_is_certain_and_on_its_line(path, old, new, line):
    [finding] = check(path, old, new)
    assert (finding.is_syntax_error, finding.line) == (True, line)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(:\n    pass\n", "import os\n\ndef f(:\n    pass\n"),
        ("a.py", 'print "a"\n', 'print "b"\n'),
        ("a.py", "x = 1\n", "x = 1\ntype A = int\ndef f[T](a: T): ...\n"),
        ("a.py", None, "pattern = '\\d'\nawait main()\n"),
        ("a.js", "const b = ;\n", "let a = 1;\nconst b = ;\n"),
        ("a.go", None, "package a\n\ntype A int"),
        ("a.json", '{"a" 1}', '{"a" 2}'),
        ("a.json", None, '{"n": ' + "9" * 5000 + "}"),
        ("tsconfig.json", "{}", '{\n/* why */ "url": "http://a//b", // and\n}'),
        ("stack.yaml", None, "a: !Ref b\nc: !!python/name:os.system\n---\nd: 1\n"),
        ("chart/a.yaml", None, "{{- if .Values.on }}\na: {{ .Values.a | quote }}\n{{- end }}\n"),
        ("a.sql", None, "CREATE TABLE [a] (b NVARCHAR(MAX))\nGO\nDBCC CHECKDB\n"),
        ("a.h", None, "API_EXPORT int NOINLINE f(void) __THROW;\n"),
        ("a.md", None, "```\nunclosed ["),
        ("a.py", "def f(:\n", None),
    ],
)
def test_old_errors_and_valid_dialects_are_not_reported(path, old, new):
    assert check(path, old, new) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.c", "int a;\n", "int a;\nvoid f(void) { each(int, x, in list) { g(struct b *); } }\n"),
        ("a.c", "void f() {\nif (a) {\n}}\n", "void f() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}\n"),
        ("a.sql", "SELECT 1;\n", "SELECT 1;\nDBCC CHECKDB WITH NO_INFOMSGS;\n"),
        ("a.js", None, "// @flow\nfunction f(a: ?number) {}\n"),
        ("a.py", "x = 1\n", 'x = f"{row["a"]}"\n'),
        ("settings.json", None, '{\n// why\n"a": 1}'),
        ("events.json", None, '{"a": 1}\n{"a": 2}\n'),
        ("a.yaml", "a: 1\n", "{% if b %}\na: 1\n{% endif %}\n"),
        ("tests/fixtures/a.json", None, "{"),
        ("{{cookiecutter.name}}/a.py", None, "import {{ name }}\n"),
        ("a.json", None, "[" * 100_000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_parser_may_misread_is_only_a_warning(path, old, new):
    [finding] = check(path, old, new)
    assert (finding.is_syntax_error, finding.title) == (False, "Doubtful syntax")
