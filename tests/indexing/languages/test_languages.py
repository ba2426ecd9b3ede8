import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexing.languages import LANGUAGES, Import, PathIndex, language_for, outline, resolve_import

SAMPLES = {
    "a.py": (
        "import os.path as p\nfrom . import b, c as d\nRATE = 2\nclass Cart:\n  def total(self):\n    import json\n",
        ["variable RATE", "class Cart", "method Cart.total"],
        ["os.path", ".", "json"],
    ),
    "A.java": (
        "import a.b.C;\nclass A {\n static final int MAX = 1;\n A() {}\n interface I { void run(); }\n}",
        ["class A", "constant A.MAX", "method A.A", "interface A.I", "method A.I.run"],
        ["a.b.C"],
    ),
    "a.kt": (
        "import a.b.C\nconst val MAX = 1\ninterface I {\n  fun f()\n}\nobject O {\n  fun g() {}\n}\n",
        ["variable MAX", "interface I", "method I.f", "class O", "method O.g"],
        ["a.b.C"],
    ),
    "a.js": (
        "import {x} from './x';\nconst y = require('y');\nexport const MAX = 1;\nconst f = () => 1;\n"
        "class A { m() {} n = () => 2 }\nA.prototype.old = function () {};",
        ["variable MAX", "function f", "class A", "method A.m", "method A.n", "function old"],
        ["./x", "y"],
    ),
    "a.ts": (
        "export * from './b';\ninterface I { f(): void }\ntype T = string;\nenum E { A }\nabstract class B {}",
        ["interface I", "method I.f", "type T", "enum E", "class B"],
        ["./b"],
    ),
    "a.tsx": ("import React from 'react';\nexport const Page = () => <p />;", ["function Page"], ["react"]),
    "a.go": (
        'package a\nimport "x/y"\nconst Max = 1\ntype Cart struct{}\nfunc (c *Cart) Total() {}\nfunc New() {}\n',
        ["constant Max", "type Cart", "method Cart.Total", "function New"],
        ["x/y"],
    ),
    "a.rs": (
        "use crate::a::{b, c};\nmod d;\nstruct Cart;\nimpl Cart { fn total(&self) {} }\ntrait T {}",
        ["type Cart", "method Cart.total", "interface T"],
        ["crate::a", "d"],
    ),
    "a.c": (
        '#include "a.h"\n#define MAX 1\nstruct cart { int n; };\nchar *name(void) { return 0; }',
        ["macro MAX", "type cart", "function name"],
        ["a.h"],
    ),
    "a.cpp": (
        "#include <map>\nclass Cart { int size() { return 0; } };\nint Cart::total() { return 1; }",
        ["class Cart", "method Cart.size", "method Cart.total"],
        ["<map>"],
    ),
    "A.cs": (
        "using X = A.B;\nclass Cart { const int Max = 1; int Size { get; } void Add() {} }",
        ["class Cart", "constant Cart.Max", "variable Cart.Size", "method Cart.Add"],
        ["A.B"],
    ),
    "a.rb": (
        "require 'json'\nmodule Shop\n class Cart\n  def total; end\n end\nend",
        ["module Shop", "class Shop.Cart", "method Shop.Cart.total"],
        ["json"],
    ),
    "a.php": (
        "<?php\nuse App\\Tax;\nclass Cart { const MAX = 1; function total() {} }",
        ["class Cart", "constant Cart.MAX", "method Cart.total"],
        ["App\\Tax"],
    ),
    "a.sql": ("CREATE TABLE shop.cart (id int);\nCREATE VIEW v AS SELECT 1;", ["table cart", "view v"], []),
    "a.md": ("# Shop\ntext\n## Install\nmore\n", ["section Shop", "section Shop.Install"], []),
}


def test_every_language_has_a_sample():
    assert {language_for(path) for path in SAMPLES} == set(LANGUAGES)


@pytest.mark.parametrize("path", SAMPLES)
def test_outline(path):
    source, symbols, imports = SAMPLES[path]
    found = outline(path, source.encode())
    assert [f"{symbol.kind} {symbol.qualified_name}" for symbol in found.symbols] == symbols
    assert [imported.module for imported in found.imports] == imports


def test_a_definition_takes_in_its_decorators():
    (symbol,) = outline("a.py", b"\n@cache\ndef f():\n    return 1\n\n").symbols
    assert (symbol.start_line, symbol.end_line) == (2, 4)


def test_imports_carry_their_members_and_whether_they_are_deferred():
    assert outline("a.py", SAMPLES["a.py"][0].encode()).imports[1:] == (
        Import(".", 2, ("b", "c")),
        Import("json", 6, deferred=True),
    )


def test_the_outline_of_a_freak_file_is_cut_short():
    nested = outline("a.js", b"function f() {\n" * 5000 + b"}\n" * 5000).symbols
    assert 10 < len(nested) < 100
    assert len(outline("a.md", b"# Title\n" * 11_000).symbols) == 10_000


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 120), st.binary(max_size=8))
def test_damaged_source_still_has_an_outline_within_the_file(path, position, noise):
    source = SAMPLES[path][0].encode()
    damaged = source[:position] + noise + source[position + 3 :]
    for symbol in outline(path, damaged).symbols:
        assert 1 <= symbol.start_line <= symbol.end_line <= damaged.count(b"\n") + 1
        assert "\0" not in symbol.name


@pytest.mark.parametrize(
    ("importer", "source", "expected", "others"),
    [
        ("shop/a.py", "from . import b", ["shop/b.py"], ["shop/__init__.py"]),
        ("shop/x/a.py", "from ..b import f", ["shop/b.py"], ["b.py"]),
        ("tests/a.py", "from shop import b, VERSION", ["src/shop/__init__.py", "src/shop/b.py"], []),
        ("shop/a.py", "import json", [], ["shop/json.py", "shop/__init__.py"]),
        ("web/src/a.ts", "import x from '../lib'", ["web/lib/index.ts"], []),
        ("web/src/a.ts", "import x from './b.js'", ["web/src/b.ts"], []),
        ("web/src/a.tsx", "import x from '@/ui/b'", ["web/src/ui/b.tsx"], ["admin/src/ui/b.tsx"]),
        ("a.js", "require('react')", [], ["react.js"]),
        ("src/a/A.java", "import static a.b.C.run;", ["src/a/b/C.java"], []),
        ("api/main.go", 'package m\nimport "x.test/s/cart"', ["api/cart/a.go"], ["api/go.mod", "api/cart/a_test.go"]),
        ("main.go", 'package m\nimport "errors"', [], ["errors/a.go"]),
        ("src/a/b.rs", "use crate::c::{d, E};", ["src/c/d.rs", "src/c/mod.rs"], ["src/lib.rs"]),
        ("src/a.c", '#include "x/b.h"', ["include/x/b.h"], []),
        ("spec/a.rb", "require 'shop/cart'", ["lib/shop/cart.rb"], []),
        ("a.php", "<?php use App\\Models\\Cart;", ["app/Models/Cart.php"], []),
    ],
)
def test_resolve_import(importer, source, expected, others):
    (imported,) = outline(importer, source.encode()).imports
    assert resolve_import(importer, imported, PathIndex([importer, *expected, *others])) == expected
