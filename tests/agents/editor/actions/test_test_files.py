"""Where generated tests go, how they join their file, and which are refused."""

import pytest

from agents.editor.actions.code.sources import Source
from agents.editor.actions.testing.assertions import new_tests
from agents.editor.actions.testing.imports import Importer
from agents.editor.actions.testing.insertion import joined
from agents.editor.actions.testing.locations import place_for
from gitops.edits import EditRefused
from indexing.languages import PathIndex
from quad.core.errors import InvalidInput
from quality.runners.detection import detect_suites

JEST = {"package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}'}
VITEST = {"package.json": '{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "3"}}'}
POM = {"pom.xml": "<project><artifactId>junit-jupiter</artifactId></project>"}


def place(path, files):
    tree = {name: text.encode() for name, text in ({path: ""} | files).items()}
    return place_for(Source(path, files.get(path, "")), tree, detect_suites(tree))


def empty(names):
    return dict.fromkeys(names.split(), "")


@pytest.mark.parametrize(
    ("path", "files", "framework", "expected"),
    [
        ("shop/tax.py", {}, "pytest", "tests/test_tax.py"),
        ("shop/tax.py", empty("tests/unit/test_tax.py tests/test_cart.py"), "pytest", "tests/unit/test_tax.py"),
        ("shop/tax.py", empty("shop/tests/test_cart.py blog/tests/test_a.py"), "pytest", "shop/tests/test_tax.py"),
        ("shop/tax.py", empty("shop/cart_test.py"), "pytest", "shop/tax_test.py"),
        ("shop/tax.py", empty("tests/blog/test_post.py"), "pytest", "tests/test_tax.py"),
        ("shop/models.py", empty("blog/models.py tests/test_models.py"), "pytest", "tests/test_shop_models.py"),
        ("api/app/tax.py", {"api/requirements.txt": "pytest"}, "pytest", "api/tests/test_tax.py"),
        ("src/main/java/a/Tax.java", POM, "JUnit 5", "src/test/java/a/TaxTest.java"),
        (
            "src/main/java/a/Tax.java",
            POM | {"src/test/java/a/TaxTests.java": "import org.junit.Test;"},
            "JUnit 4",
            "src/test/java/a/TaxTests.java",
        ),
        (
            "app/src/main/kotlin/Tax.kt",
            {"build.gradle.kts": 'kotlin("test")'},
            "JUnit with kotlin.test",
            "app/src/test/kotlin/TaxTest.kt",
        ),
        ("src/tax.js", JEST, "Jest", "src/tax.test.js"),
        ("src/tax.tsx", JEST | empty("src/ui/__tests__/a.test.tsx"), "Jest", "src/__tests__/tax.test.tsx"),
        ("src/money/tax.ts", VITEST | empty("test/cart.spec.ts"), "Vitest", "test/money/tax.spec.ts"),
        ("pkg/tax.go", {"go.mod": "module a"}, "Go's testing package", "pkg/tax_test.go"),
        ("src/tax.rs", {"Cargo.toml": "[package]"}, "Rust's built-in tests", "src/tax.rs"),
    ],
)
def test_the_framework_and_the_path_follow_the_project(path, files, framework, expected):
    found = place(path, files)
    assert (found.framework, found.path) == (framework, expected)


@pytest.mark.parametrize(("path", "cause"), [("a.rb", "is none"), ("tests/test_a.py", "is a test file")])
def test_some_files_get_no_tests(path, cause):
    with pytest.raises(InvalidInput, match=cause):
        place(path, {})


def written(path, files, reply):
    found, subject = place(path, files), Source(path, files[path])
    before = Source(found.path, files[found.path]) if found.path in files else None
    importer = Importer(subject, [], found, PathIndex(files))
    tests = importer.with_fixed_imports(joined(before, Source(found.path, reply)), before)
    assert new_tests(before, tests)
    return tests.text


TAX = {
    "src/shop/__init__.py": "",
    "src/shop/tax.py": "from decimal import Decimal\nRATE = 2\ndef tax(a):\n    return a\n",
}
OLD = "from shop.tax import tax\n\n\ndef test_old():\n    assert tax(1)\n"


def test_python_imports_are_redirected_and_completed():
    reply = "from your_module import tax\n\n\ndef test_a():\n    assert tax(Decimal(RATE)) == pytest.approx(math.pi)"
    assert written("src/shop/tax.py", TAX, reply).startswith(
        "from shop.tax import tax\nfrom decimal import Decimal\nimport math\nimport pytest\n"
        "from shop.tax import RATE\n\n\n"
    )


def test_a_file_is_extended_even_if_the_reply_repeats_it():
    reply = OLD.replace("import tax", "import RATE, tax") + "\n# Why\n@mark\ndef test_new():\n    assert RATE\n"
    assert written("src/shop/tax.py", TAX | {"tests/test_tax.py": OLD}, reply) == (
        OLD.replace("import tax\n", "import tax\nfrom shop.tax import RATE\n")
        + "\n\n# Why\n@mark\ndef test_new():\n    assert RATE\n"
    )


def test_java_tests_join_the_existing_class():
    old = "package a;\n\nimport org.junit.jupiter.api.Test;\n\n"
    old += "class TaxTest {\n  @Test\n  void old() {\n    check();\n  }\n}\n"
    files = POM | {"src/main/java/a/Tax.java": "package a;\nclass Tax {}\n", "src/test/java/a/TaxTest.java": old}
    method = "@Test\nvoid adds() {\n    assertEquals(List.of(), Tax.all());\n}"
    expected = (
        old.replace(
            ".Test;\n", ".Test;\nimport static org.junit.jupiter.api.Assertions.assertEquals;\nimport java.util.List;\n"
        ).removesuffix("}\n")
        + "\n  @Test\n  void adds() {\n    assertEquals(List.of(), Tax.all());\n  }\n}\n"
    )
    whole = "package b;\nclass Other {\n    " + method.replace("\n", "\n    ") + "\n}"
    assert written("src/main/java/a/Tax.java", files, method) == expected
    assert written("src/main/java/a/Tax.java", files, whole) == expected


def test_a_new_kotlin_file_gets_its_package_class_and_imports():
    files = {"build.gradle.kts": 'kotlin("test")', "src/main/kotlin/Tax.kt": "package shop\n\nfun tax() = 1\n"}
    assert written("src/main/kotlin/Tax.kt", files, "@Test\nfun adds() {\n    assertEquals(1, tax())\n}") == (
        "package shop\n\nimport kotlin.test.Test\nimport kotlin.test.assertEquals\n\n"
        "class TaxTest {\n    @Test\n    fun adds() {\n        assertEquals(1, tax())\n    }\n}\n"
    )


def test_script_imports_follow_the_framework_and_the_module_system():
    body = "test('adds', () => {\n  expect(tax(1)).toBe(1);\n});\n"
    module = VITEST | {"src/tax.ts": "export function tax(a) {}\n"}
    assert written("src/tax.ts", module, f"import {{ tax }} from '../wrong/tax';\n\n{body}") == (
        f"import {{ tax }} from './tax';\nimport {{ expect, test }} from 'vitest';\n\n{body}"
    )
    common = JEST | {"tax.js": "function tax(a) {}\nmodule.exports = { tax };\n"}
    assert written("tax.js", common, body) == f"const {{ tax }} = require('./tax');\n\n{body}"


def test_go_gets_its_package_and_exactly_the_imports_that_it_uses():
    body = 'func TestTax(t *testing.T) {\n\tif !reflect.DeepEqual(Tax(), 1) {\n\t\tt.Fatal("no")\n\t}\n}\n'
    files = {"go.mod": "module a", "tax.go": "package shop\n\nfunc Tax() int { return 1 }\n"}
    assert written("tax.go", files, f'package main\n\nimport (\n\t"fmt"\n\t"testing"\n)\n\n{body}') == (
        f'package shop\n\nimport (\n\t"reflect"\n\t"testing"\n)\n\n{body}'
    )


def test_rust_tests_go_into_the_files_own_module():
    code, test = (
        "pub fn tax() -> u8 {\n    1\n}\n",
        "    #[test]\n    fn {}() {{\n        assert_eq!(tax(), 1);\n    }}\n",
    )
    opening = "#[cfg(test)]\nmod tests {\n    use super::*;\n\n"
    first = written("src/lib.rs", {"src/lib.rs": code}, f"{opening}{test.format('one')}}}")
    assert first == f"{code}\n{opening}{test.format('one')}}}\n"
    second = written("src/lib.rs", {"src/lib.rs": first}, test.format("two"))
    assert second == f"{code}\n{opening}{test.format('one')}\n{test.format('two')}}}\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "def test_a():\n    with pytest.raises(KeyError):\n        f()\n"),
        ("test_a.py", "class TestA(TestCase):\n    def test_a(self):\n        self.assertEqual(f(), 1)\n"),
        ("test_a.py", "def check(a):\n    assert a\n\ndef test_a():\n    check(f())\n"),
        ("ATest.java", "class ATest {\n@Test(expected = E.class) void a() { f(); }\n}"),
        ("a.test.js", "describe('a', () => { it('b', async () => { await expect(f()).rejects.toThrow(); }); });"),
        ("a.rs", "mod tests {\n#[test]\n#[should_panic]\nfn a() { f(); }\n}"),
    ],
)
def test_each_frameworks_assertions_count(path, text):
    assert len(new_tests(None, Source(path, text))) == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "def test_a():\n    f('assert')  # assert\n"),
        ("test_a.py", "def test_a():\n    f()\n    assert True\n"),
        ("test_a.py", "def test_a():\n    assert f()\n\ndef test_b():\n    pass\n"),
        ("ATest.java", "class ATest {\n@Test void shouldAdd() { f(); assertTrue(true); }\n}"),
        ("a.test.js", "test('should assert', () => { expect(f()); });"),
        ("a_test.go", "package a\nfunc TestA(t *testing.T) { t.Log(f().Error()) }"),
        ("a.rs", "fn f() { assert!(ok()); }\nmod tests {\n#[test]\nfn a() { f(); }\n}"),
    ],
)
def test_a_test_that_checks_nothing_is_refused(path, text):
    with pytest.raises(EditRefused, match="no assertion"):
        new_tests(None, Source(path, text))


def test_a_test_that_would_replace_an_old_one_is_refused():
    with pytest.raises(EditRefused, match="test_old would be defined twice"):
        written("src/shop/tax.py", TAX | {"tests/test_tax.py": OLD}, "def test_old():\n    assert tax(2)\n")
