import pytest

CHAIN = {
    "shop/__init__.py": "",
    "shop/a.py": "from . import b\n",
    "shop/b.py": "import shop.c\n",
    "shop/c.py": "X = 1\n",
}


def test_a_cycle_is_spelled_out_on_the_import_that_closes_it(validate):
    [finding] = validate(CHAIN, {"shop/c.py": '"""Doc.\n\nMore."""\nfrom shop.a import (\n    b,\n)\nX = 1\n'})
    assert (finding.path, finding.line, finding.title) == ("shop/c.py", 4, "Import cycle")
    assert "shop/c.py → shop/a.py → shop/b.py → shop/c.py" in finding.message


@pytest.mark.parametrize(
    "addition",
    [
        "def f():\n    import shop.a\n",
        "if TYPE_CHECKING:\n    import shop.a\n",
        '"""\nimport shop.a\n"""\n',
        "import os\n",
    ],
)
def test_imports_that_do_not_run_on_loading_close_nothing(validate, addition):
    assert validate(CHAIN, {"shop/c.py": f"X = 1\n{addition}"}) == []


def test_a_cycle_that_was_there_is_not_new(validate):
    assert validate(CHAIN | {"shop/c.py": "import shop.a\n"}, {"shop/c.py": "import os\nimport shop.a\n"}) == []


def test_two_new_files_that_import_each_other_are_one_finding(validate):
    assert len(validate(CHAIN, {"a.ts": "import './b';\n", "b.ts": "import {a} from './a';\n"})) == 1


def test_a_type_import_closes_nothing(validate):
    assert validate({"a.ts": "import './b';\n"}, {"b.ts": "import type {\n  A,\n} from './a';\n"}) == []


def test_go_packages(validate):
    files = {"go.mod": "module shop\n", "a/a.go": 'package a\nimport "shop/b"\n', "b/b.go": "package b\n"}
    assert [finding.path for finding in validate(files, {"b/b.go": 'package b\nimport "shop/a"\n'})] == ["b/b.go"]
