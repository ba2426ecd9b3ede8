from tests.indexing.rename.marked import check, offered


def test_a_component_with_its_file():
    files = {
        "src/«CartView».tsx": "export default function «CartView»() { return <div>CartView</div>; }\n",
        "src/index.ts": "export { default as «CartView» } from './«CartView»';\nexport * from './«CartView».js';\n",
        "src/App.tsx": """
import «CartView» from '@/«CartView»';
import Other from './«CartView»';
import * as all from './index';
const lazy = import('./«CartView»');
const a = <«CartView» CartView={«CartView»}><all.«CartView» /></«CartView»>;
""",
        "src/lib.tsx": "import { CartView } from 'library';\nconst a = <CartView />;\n",
    }
    check(files, "CartView", "BasketView")


def test_a_function_among_shorthands_and_shadows():
    files = {
        "«sum-up→add-all».js": "export function «sumUp»(a) { return «sumUp»(a); }\n",
        "use.js": """
import { «sumUp», «sumUp» as s } from './«sum-up→add-all».js';
import * as ns from './«sum-up→add-all».js';
export { «sumUp», «sumUp» as t };
const o = { «sumUp→sumUp: addAll», other: «sumUp» }, p = { sumUp: 1 };
p.sumUp, `${«sumUp»(1)}`;
function a({ sumUp }, b = 1) { return sumUp; }
function b() { if (1) { var sumUp; } return sumUp; }
function c() { { let sumUp; sumUp; } return «sumUp»; }
function d() { const { «sumUp→addAll: sumUp» } = ns; return sumUp; }
const e = sumUp => sumUp, f = ([sumUp], ...r) => sumUp;
for (const sumUp of o) sumUp;
try {} catch (sumUp) { sumUp; }
""",
    }
    check(files, "sumUp", "addAll")


def test_commonjs():
    files = {
        "a.js": "function «total»() {}\nmodule.exports = { «total» };\n",
        "b.js": "const { «total» } = require('./a');\nconst a = require('./a');\n«total»(a.«total»);\n",
        "c.js": "const { «total»: sum } = require('./a');\nrequire('./a').«total»(require('lib').total);\n",
    }
    check(files, "total", "amount")
    files = {
        "«cart→basket».js": "class «Cart» {}\nmodule.exports = «Cart»;\n",
        "b.js": "const «Cart» = require('./«cart→basket»');\nnew «Cart»();\njest.mock('./«cart→basket»');\n",
    }
    check(files, "Cart", "Basket")


def test_classic_scripts_share_their_globals():
    check({"a.js": "function «show»() {}\n", "b.js": "«show»();\n"}, "show", "display")


def test_a_method_through_an_interface():
    source = """
interface Priced { «total»(): number }
class Cart implements Priced {
  «total»(a?: number): number;
  «total»() { return this.«total»(); }
}
class Gift extends Cart { «total»() { return super.«total»(); } }
const free: Priced = { «total»() { return 0; } };
class Page {
  constructor(private cart: Cart, row: { total: number }) { cart.«total»(); row.total; }
  show(x) { this.cart?.«total»(); new Gift().«total»(); (x as Cart).«total»(); x.total; }
}
"""
    assert offered(check({"a.ts": source}, "total", "amount")) == [("a.ts", 11, "uncertain")]


def test_a_type_across_the_packages_of_a_workspace():
    files = {
        "core/package.json": '{"name": "@shop/core"}',
        "core/src/index.ts": "export * from './types';\n",
        "core/src/types.ts": "export type «Price» = number;\nexport enum Unit { Price }\n",
        "web/a.ts": "import type { «Price» } from '@shop/core';\nlet a: Array<«Price»>;\n",
    }
    check(files, "types.Price", "Cost")


def test_what_may_supply_an_interface_is_offered():
    source = "interface Props { «onPay»(): void }\nconst a = <Till onPay={f} />;\nshow({ onPay: f });\n"
    assert offered(check({"a.tsx": source}, "onPay", "onBuy")) == [("a.tsx", 2, "uncertain"), ("a.tsx", 3, "uncertain")]
