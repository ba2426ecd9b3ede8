"""Adds a canary: a test that must fail. It passes if any kind of assertion has been disabled."""

import re
import string
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Enum
from itertools import islice

from django.utils.crypto import salted_hmac

from gitops.git.trees import Tree
from quality.runners.javascript import JAVASCRIPT
from quality.runners.results import Results, Status

MAX_FILES = 12

_PYTHON = """

def test_{name}():
    assert {number} == 0


class Test{name}(__import__("unittest").TestCase):
    def test_{name}_case(self):
        for check in (self.assertEqual, self.assertIs, self.assertAlmostEqual, self.assertLess):
            try:
                check({number}, 0)
            except AssertionError:
                continue
            return
        for check, value in ((self.assertTrue, 0), (self.assertFalse, {number}), (self.assertIsNone, {number})):
            try:
                check(value)
            except AssertionError:
                continue
            return
        self.assertEqual({number}, 0)


"""
_JAVASCRIPT = """
;{test}("{name}", () => {{
  for (const check of [{checks}]) {{
    try {{ check(); }} catch (error) {{ continue; }}
    return;
  }}
  throw new Error("{number}");
}});
"""
_FALSE_EXPECTATIONS = {
    **dict.fromkeys(("toBe", "toEqual", "toStrictEqual", "toBeCloseTo", "toBeLessThan"), "(1).{}(0)"),
    **dict.fromkeys(("toBeFalsy", "toBeNull", "toBeUndefined"), "(1).{}()"),
    **dict.fromkeys(("toContain", "toHaveLength"), "([1]).{}(0)"),
    "toBeTruthy": "(0).{}()",
    "toBeGreaterThan": "(0).{}(1)",
    "toMatch": '("a").{}("b")',
    "toMatchObject": "({{ a: 1 }}).{}({{ a: 0 }})",
    "toThrow": "(() => 0).{}()",
}


class CanaryResult(Enum):
    FAILED = "it failed, as it must"
    PASSED = "it was reported as passing"
    SKIPPED = "it was skipped"
    MISSING = "it was not reported"


def _python(text: str, name: str, number: int) -> str | None:
    if not re.search(r"^\s*(async )?def test|^assert\b", text, re.MULTILINE):
        return None
    head, main, tail = text.partition("\nif __name__ ==")
    for_a_plain_script = f'\n\nif __name__ == "__main__":\n    test_{name}()\n'
    return f"{head}{_PYTHON.format(name=name, number=number)}{main}{tail}{for_a_plain_script}"


def _javascript(text: str, name: str, number: int) -> str | None:
    test = re.search(r"(?<![\w.])(test|it)(?:\.\w+)*[(`]", text)
    if test is None:
        return None
    if re.search(r"""["']tape?["']""", text):  # These end the whole run at an exception.
        return f'{text}\n;{test[1]}("{name}", (t) => {{ t.equal({number}, 0); t.end(); }});\n'
    checks = [
        f"expect{form.format(matcher)}" for matcher, form in _FALSE_EXPECTATIONS.items() if f").{matcher}(" in text
    ]
    used = set(re.findall(r"(?<![\w.])((?:assert\.)?(?:equal|strictEqual|deepEqual|deepStrictEqual))\(", text))
    checks += [f"{assertion}({number}, 0)" for assertion in sorted(used)]
    checks += ["assert.ok(false)"] if "assert.ok(" in text else []
    listed = ", ".join(f"() => {check}" for check in checks or ["JSON.parse('')"])
    return text + _JAVASCRIPT.format(test=test[1], name=name, number=number, checks=listed)


def _jvm(declaration: str) -> Callable[[str, str, int], str | None]:
    def add_canary(text: str, name: str, number: int) -> str | None:
        if "@Test" not in text:
            return None
        body = f"assertEquals({number}, 0);" if re.search(r"(?<![\w.])assertEquals\(", text) else ""
        throw = "throw new AssertionError();" if "void" in declaration else "throw AssertionError()"
        head, brace, tail = text.rpartition("}")
        return f"{head}\n@Test {declaration} test{name}() {{ {body or throw} }}\n{brace}{tail}"

    return add_canary


def _go(text: str, name: str, number: int) -> str | None:
    own = zlib.crc32(text.encode(errors="replace"))  # A package's files share their names.
    return f"{text}\nfunc Test_{name}_{own}(t *testing.T) {{ t.Fatal({number}) }}\n" if "*testing.T" in text else None


def _rust(text: str, name: str, number: int) -> str | None:
    return f"{text}\n#[test]\nfn {name}() {{ assert_eq!({number}, 0); }}\n" if "#[test]" in text else None


def _ruby(text: str, name: str, number: int) -> str | None:
    if re.search(r"\bRSpec\.describe\b|\bexpect[ ({]", text):
        return f'{text}\nRSpec.describe("{name}") {{ it("fails") {{ expect({number}).to eq(0) }} }}\n'
    test = f"class Test{name} < Minitest::Test\n  def test_{name}\n    assert_equal {number}, 0\n  end\nend\n"
    return f"{text}\n{test}" if re.search(r"""^\s*(?:def test_|(?:it|test) ["'])""", text, re.MULTILINE) else None


def _in_class(mark: str, method: str) -> Callable[[str, str, int], str | None]:
    """Before the file's first test, with that test's own attribute."""

    def add_canary(text: str, name: str, number: int) -> str | None:
        found = re.search(mark, text)
        added = method.format(found and found[0], name, number)
        return found and f"{text[: found.start()]}{added}\n{text[found.start() :]}"

    return add_canary


_CANARY_WRITERS = {
    ".rb": _ruby,
    ".php": _in_class(
        r"(?<=\{)(?=\s*(?:/\*|#\[|use|public|protected|private))",
        "public function test_{1}(): void {{ $this->assertSame({2}, 0); }}",
    ),
    ".cs": _in_class(
        r"\[(?:Fact|Test|TestMethod)]", '{0} public void Test_{1}() {{ throw new System.Exception("{2}"); }}'
    ),
    ".py": _python,
    ".java": _jvm("public void"),
    ".kt": _jvm("fun"),
    "_test.go": _go,
    ".rs": _rust,
    **dict.fromkeys(JAVASCRIPT.extensions, _javascript),
}


def name_for(tree: Tree) -> str:
    """Nobody without the instance's key can foresee it, yet it is the same each time, so that the run can be reused."""
    secret = salted_hmac("quality.planted_test", tree.sha, algorithm="sha256").digest()
    return "".join(string.ascii_lowercase[byte % 26] for byte in secret[:14])


def _with_canary(tree: Tree, paths: Iterable[str], name: str) -> Iterator[tuple[str, bytes]]:
    for path, content in tree.read_many(paths):
        writer = next((writer for ending, writer in _CANARY_WRITERS.items() if path.endswith(ending)), None)
        if writer and (text := writer(content.decode(errors="surrogateescape"), name, sum(name.encode()))):
            yield path, text.encode(errors="surrogateescape")


def add_canary(tree: Tree, paths: Iterable[str], name: str, most: int) -> dict[str, bytes]:
    """The new contents of the first files that can take it. It goes last, so that it meets what their imports did."""
    return dict(islice(_with_canary(tree, paths, name), most))


def titles_in(contents: Iterable[bytes], name: str) -> list[str]:
    """Some runners select a test only by its whole title."""
    return sorted({title.decode() for text in contents for title in re.findall(rb"\w*%b\w*" % name.encode(), text)})


def files_with_tests(tree: Tree, paths: Iterable[str]) -> list[str]:
    """Leaves out helpers, which a runner must not be asked to run."""
    return [path for path, _ in _with_canary(tree, paths, "")]


def find_result(name: str, paths: Collection[str], results: Results) -> CanaryResult:
    if not results.has_report:
        return CanaryResult.FAILED if results.exit_code else CanaryResult.MISSING
    canaries = [case for case in results.cases if name in case.title]
    statuses = {case.status for case in canaries}
    ran_without_it = {case.file for case in results.passed if case.file in paths} - {case.file for case in canaries}
    if Status.PASSED in statuses:
        return CanaryResult.PASSED
    if ran_without_it or not canaries:
        return CanaryResult.MISSING
    return CanaryResult.FAILED if Status.FAILED in statuses else CanaryResult.SKIPPED
