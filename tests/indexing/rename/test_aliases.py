"""A name is followed through whatever its module is called. One capital letter also looks like a type parameter."""

import pytest

from tests.indexing.rename.marked import check, offered

PRICE = {"src/price.ts": "export function «formatPrice»(a) { return a; }\n"}
COMMONJS = {"src/price.js": "function «formatPrice»(a) { return a; }\nmodule.exports = { «formatPrice» };\n"}
MODELS = {"inv/__init__.py": "", "inv/models.py": "def «restock»(): ...\n"}


@pytest.mark.parametrize(
    "use",
    [
        'import * as P from "./price"; P.«formatPrice»(); P?.«formatPrice»();',
        'import * as P from "./price"; const Q = P; Q.«formatPrice»();',
        'import * as P from "./price"; const { «formatPrice→money: formatPrice» } = P;',
        'import * as P from "./price"; P["«formatPrice»"](); jest.spyOn(P, "«formatPrice»");',
        'import * as P from "./price"; const a = { P }, b = { p: P }; a.P.«formatPrice»(b.p.«formatPrice»);',
        'import * as P from "./price"; import f = P.«formatPrice»;',
        'import * as P from "./price"; function f(P) { P.formatPrice(); } log(P, "formatPrice");',
        'import * as P from "library"; P.formatPrice();',
        'import type * as P from "./price"; type F = typeof P.«formatPrice»;',
        'import P = require("./price"); P.«formatPrice»();',
        'const P = await import("./price"); P.«formatPrice»((await import("./price")).«formatPrice»);',
        'import("./price").then(m => m.«formatPrice»()); import("./price").then((m) => m.«formatPrice»());',
        'import("./price").then(({ «formatPrice→money: formatPrice» }) => formatPrice());',
        'const P = require("./price") as typeof import("./price"); P.«formatPrice»();',
        'let P; beforeEach(() => { P = require("./price"); }); P.«formatPrice»();',
    ],
)
def test_script_aliases(use):
    check(PRICE | {"src/use.ts": use}, "formatPrice", "money")


@pytest.mark.parametrize(
    ("index", "use"),
    [
        ('export * as P from "./price";', 'import { P as Q } from "./index"; Q.«formatPrice»();'),
        ('export * as P from "./price";', 'import * as all from "."; all.P.«formatPrice»();'),
        ('import * as P from "./price"; export { P as default };', 'import D from "."; D.«formatPrice»();'),
        ('import * as P from "./price"; export const price = P;', 'import { price } from "."; price.«formatPrice»();'),
        ('import * as P from "./price"; export default { P };', 'import z from "."; z.P.«formatPrice»();'),
        ('import * as P from "./price"; export default { ...P };', 'import z from "."; z.«formatPrice»();'),
    ],
)
def test_namespaces_that_are_exported_again(index, use):
    check(PRICE | {"src/index.ts": index, "src/use.ts": use}, "formatPrice", "money")


@pytest.mark.parametrize(
    ("index", "use"),
    [
        ("", 'var P = require("./price"), T = require("x"); P.«formatPrice»(T.formatPrice);'),
        ("", 'import("./price").then((m) => m.«formatPrice»());'),
        ('module.exports = require("./price");', 'const P = require("./index"); P.«formatPrice»();'),
        ('module.exports = { ...require("./price") };', 'const { «formatPrice» } = require("./index");'),
        ('const P = require("./price"); module.exports = { P };', 'require("./index").P.«formatPrice»();'),
    ],
)
def test_commonjs_aliases(index, use):
    check(COMMONJS | {"src/index.js": index, "src/use.js": use}, "formatPrice", "money")


@pytest.mark.parametrize(
    "use",
    [
        "from inv import models as M\nM.«restock»()",
        "import inv.models as M\nM.«restock»()",
        "import inv as I\nI.models.«restock»()",
        "from inv.views import M\nM.«restock»()",
        "try:\n    import inv.models as M\nexcept ImportError:\n    M = None\nM.«restock»()",
        'import importlib\nM = importlib.import_module("inv.models")\nM.«restock»()',
        'from inv import models as M\ngetattr(M, "«restock»")\nmock.patch.object(M, "«restock»")',
        "from inv import models as M\ndef f(M):\n    M.restock()",
        "import other as M\nM.restock()",
    ],
)
def test_python_aliases(use):
    check(MODELS | {"inv/views.py": "from . import models as M\n", "use.py": f"{use}\n"}, "restock", "refill")


def test_types_are_known_through_an_alias_and_a_type_parameter_still_says_nothing():
    models = "class Item:\n    def «get»(self): ...\nclass Other:\n    def get(self): ...\n"
    use = """from typing import T
from inv import models as M
class Gift(M.Item):
    def «get»(self): ...
def f(a: M.Item, b: "M.Item", c: M.Other, d: T):
    a.«get»(), b.«get»(), c.get(), d.get()
"""
    planned = check({"inv/models.py": models, "use.py": use}, "Item.get", "fetch")
    assert offered(planned) == [("use.py", 6, "uncertain")]
    quoted = 'from inv import models as M\ndef f(a: "list[M.«Item»]"): ...\n'
    check({"inv/models.py": "class «Item»: ...\n", "use.py": quoted}, "Item", "Article")


def test_go_aliases_and_a_package_that_is_not_named_as_its_folder():
    files = {
        "go.mod": "module example.com/shop\n",
        "go-price/types.go": "package price\ntype «Tag» struct{}\n",
        "a.go": 'package main\nimport P "example.com/shop/go-price"\nvar a P.«Tag» = P.«Tag»{}\n',
        "b.go": 'package main\nimport "example.com/shop/go-price"\nvar b price.«Tag»\n',
        "c.go": 'package main\nimport P "golang.org/x/text/language"\nvar c P.Tag\n',
    }
    check(files, "Tag", "Label")


@pytest.mark.parametrize(
    "files",
    [
        {
            "src/price.rs": "pub struct «Tag»;\n",
            "src/lib.rs": "mod price;\nuse crate::price as P;\nfn a(t: P::«Tag») {}",
        },
        {"a.cs": "namespace Shop.Money { class «Tag» {} }", "b.cs": "using M = Shop.Money;\nclass B { M.«Tag» t; }"},
        {"a.cpp": "namespace shop { namespace money { struct «Tag» {}; } }\nnamespace M = shop::money;\nM::«Tag» t;"},
        {"a.php": r"<?php namespace Shop\Money; class «Tag» {}", "b.php": r"<?php use Shop\Money as M; new M\«Tag»();"},
    ],
)
def test_aliases_in_other_languages(files):
    check(files, "Tag", "Label")
