from tests.indexing.rename.marked import check, offered


def test_java_class():
    files = {
        "shop/«Cart».java": "package shop;\npublic class «Cart» { «Cart»() {} «Cart»(int a) {} static «Cart» of() {} }",
        "shop/Same.java": "package shop;\nclass Same extends «Cart» { java.util.List<«Cart»> all; }",
        "web/A.java": "package web;\nimport shop.«Cart»;\nclass A { Object a = «Cart».of(), b = «Cart».class; }",
        "web/B.java": "package web;\nimport shop.*;\nclass B { «Cart» a = new shop.«Cart»(); Object r = «Cart»::of; }",
        "web/C.java": "package web;\nimport com.stripe.Cart;\nimport static shop.«Cart».of;\nclass C { Cart a; }",
        "web/D.kt": "package web\nimport shop.«Cart»\nfun f(a: «Cart»?) = «Cart»()\n",
    }
    assert offered(check(files, "Cart", "Basket")) == []


def test_java_method_with_overloads_and_overrides():
    files = {
        "Priced.java": "interface Priced { int «total»(); }",
        "Cart.java": """
class Cart implements Priced {
  int total;
  @Override public int «total»() { return «total»(total) + this.total; }
  int «total»(int total) { return this.«total»() + total; }
  Priced free = new Priced() { public int «total»() { return 0; } };
}""",
        "Order.java": """
import lib.Invoice;
class Order {
  Cart cart;
  int total(Invoice invoice, Order other) {
    var made = new Cart();
    all.stream().map(Cart::«total»);
    return cart.«total»() + made.«total»() + invoice.total() + other.total() + total(null, null) + made.total;
  }
}""",
    }
    assert offered(check(files, "Cart#total", "amount")) == []


def test_java_constants():
    source = """
enum Size { «BIG», SMALL }
class A { int f(Size size) { switch (size) { case «BIG»: return 1; } return Size.«BIG».ordinal() + lib.Font.BIG; } }
"""
    check({"A.java": source}, "BIG", "LARGE")


def test_kotlin():
    source = """package shop
open class Cart(val size: Int) {
    open fun «total»(): Int = 1
}
class Gift : Cart(1) {
    override fun «total»(): Int {
        val total = super.«total»()
        return total + «total»() + show(total = 1)
    }
}
fun f(cart: Cart?, all: List<Cart>) {
    cart?.«total»()
    all.map { it.«total»() }
    all.map(Cart::«total»)
}
"""
    check({"a.kt": source}, "total", "amount")
    source = 'const val «RATE» = 1\nfun String.shout() = "$«RATE» ${«RATE»} RATE"\nfun g(RATE: Int) = RATE\n'
    check({"a.kt": source}, "RATE", "TAX")
    check({"a.kt": "fun String.«shout»() = this\nfun g(a: String) = a.«shout»()\n"}, "shout", "yell")


def test_csharp():
    files = {
        "«Cart».cs": "namespace Shop.Models;\npublic partial class «Cart» { public «Cart»() {} ~«Cart»() {} }",
        "More.cs": "namespace Shop.Models { partial class «Cart» { static «Cart» Of() => new «Cart»(); } }",
        "Order.cs": """
using Shop.Models;
namespace Shop;
class Order {
  public «Cart» Cart { get; set; }
  List<«Cart»> F(Models.«Cart» a) { Cart = a; return new Order { Cart = («Cart»)a }.Cart; }
}""",
        "Other.cs": "using Cart = Stripe.Cart;\nclass Other { Cart a; }",
    }
    check(files, "Models.Cart", "Basket")
    source = """
interface IPriced { int «Total»(); }
class Cart : IPriced { public int «Total»() => 1; T «Total»<T>(T a) => «Total»<T>(a); }
class Order { int Total(Cart cart) { var b = new Cart(); return cart?.«Total»() + b.«Total»<int>(1) + Total(cart); } }
"""
    check({"a.cs": source}, "Cart.Total", "Amount")


def test_go():
    files = {
        "go.mod": "module example.com/shop\n",
        "cart/«cart→basket».go": "package cart\ntype «Cart» struct{}\nfunc New() *«Cart» { return &«Cart»{} }\n",
        "cart/more.go": "package cart\nfunc (c *«Cart») Size() int { return 1 }\n",
        "main.go": """package main
import (
    "example.com/shop/cart"
    other "github.com/stripe/cart"
)
type Order struct { Cart cart.«Cart»; Other other.Cart }
func f(o Order) { _ = Order{Cart: o.Cart} }
""",
    }
    check(files, "Cart", "Basket")
    source = """package a
type Priced interface { «Total»() int }
type Cart struct{}
func (c Cart) «Total»() int { return c.«Total»() }
type Gift struct{ Cart }
type Row struct{ Total int }
func f(p Priced, g *Gift, r Row) int { c := Cart{}; return p.«Total»() + g.«Total»() + c.«Total»() + r.Total }
"""
    check({"a.go": source}, "Total", "Amount")
    check({"a.go": "package a\nfunc «sum»() int { sum := «sum»(); return sum }\n"}, "sum", "add")


def test_rust():
    files = {
        "Cargo.toml": '[package]\nname = "my-shop"\n',
        "src/lib.rs": "pub mod «cart→basket»;\nmod order;\npub use «cart→basket»::«Cart»;\n",
        "src/«cart→basket».rs": """
pub struct «Cart» { size: u8 }
impl «Cart» { pub fn new() -> «Cart» { «Cart» { size: 1 } } }
#[cfg(test)]
mod tests { use super::*; fn t() { assert!(«Cart»::new().size > 0); } }
""",
        "src/order.rs": """
use crate::«cart→basket»::{self, «Cart»};
fn f(cart: «Cart», b: «cart→basket»::«Cart», c: stripe::Cart) { cart.size; super::«Cart»::new(); }
""",
        "tests/a.rs": "use my_shop::«Cart»;\nfn t() { my_shop::«cart→basket»::«Cart»::new(); }\n",
    }
    check(files, "Cart", "Basket")
    source = """
trait Priced { fn «total»(&self) -> u8; }
struct Cart { total: u8 }
impl Cart { fn new() -> Self { Cart { total: 1 } } }
impl Priced for Cart { fn «total»(&self) -> u8 { self.total } }
struct Order;
impl Order { fn total(&self) -> u8 { self.total() } }
fn f(order: &Order) { let cart = Cart::new(); let total = cart.«total»(); assert_eq!(cart.«total»(), order.total()); }
"""
    check({"src/lib.rs": source}, "Priced::total", "amount")
    source = 'const «MAX»: u8 = 1;\nfn f(a: u8) { match a { «MAX» => println!("{«MAX»} MAX"), _ => u8::MAX } }\n'
    check({"src/lib.rs": source}, "MAX", "MOST")


def test_c():
    files = {
        "«total».h": "int «total»(int a);\nint other(int total);\n#define TWICE(a) «total»(a) * 2\n",
        "«total».c": '#include "«total».h"\nint «total»(int a) { return a; }\n',
        "use.c": """#include "«total».h"
struct row { int total; };
int f(struct row *r) { int a = «total»(r->total); { int total = a; return total; } }
""",
        "own.c": "static int total(void) { return total(); }\n",
        "Makefile": "app: «total».o use.o\n«total».o: «total».c «total».h\n",
    }
    check(files, "total", "amount", path="total.c")


def test_cpp():
    files = {
        "«cart→basket».h": "namespace shop { class «Cart» { «Cart»(); ~«Cart»(); int size(); }; }\n",
        "«cart→basket».cpp": """#include "«cart→basket».h"
namespace shop { «Cart»::«Cart»() {} «Cart»::~«Cart»() {} }
int shop::«Cart»::size() { return 1; }
""",
        "use.cpp": "using namespace shop;\nstruct Gift : «Cart» { Gift() : «Cart»() {} };\n"
        "std::vector<shop::«Cart»> all;\nlib::Cart other;\n",
    }
    check(files, "Cart", "Basket")
    files = {
        "a.h": "class Cart { virtual int «total»() const; int twice(); };\nstruct Order { int total(); };\n"
        "class Gift : public Cart { int «total»() const override { return Cart::«total»(); } };\n",
        "a.cpp": "int Cart::«total»() const { return 1; }\nint Cart::twice() { return «total»() + this->«total»(); }\n"
        "int Order::total() { Gift *g; return g->«total»() + total(); }\n",
    }
    check(files, "Cart::total", "amount")


def test_ruby():
    files = {
        "lib/shop/«line_item→row».rb": "module Shop\n  class «LineItem»\n  end\nend\n",
        "lib/shop.rb": "require 'shop/«line_item→row»'\nmodule Shop\n  ALL = [«LineItem», Stripe::LineItem]\nend\n",
        "use.rb": "require_relative 'lib/shop/«line_item→row»'\nclass Shop::Big < Shop::«LineItem»\nend\n",
    }
    check(files, "LineItem", "Row")
    source = """
class Cart
  def «total»; 1; end
  def total?; «total» > 0; end
  def show(total = 1); total + self.«total»; end
  def sum; a = «total»; total = 2; { total: total, b: :total }; end
  private :«total»
end
Cart.new.«total»
carts.map(&:«total»)
"""
    check({"a.rb": source}, "total", "amount")


def test_php():
    files = {
        "src/«Cart».php": "<?php namespace Shop;\nclass «Cart» { function of(): «Cart» { return new «Cart»(); } }",
        "a.php": "<?php use Shop\\«Cart»;\nrequire 'src/«Cart».php';\n$Cart = «Cart»::of(\\Shop\\«Cart»::class);",
        "b.php": "<?php namespace Web;\nuse Stripe\\Cart;\nuse Shop\\{«Cart» as Ours};\nnew Cart();",
    }
    check(files, "Cart", "Basket")
    source = """<?php
class Cart { public $total; function «total»($total) { return $this->total + $this->«total»(total: $total); } }
class Gift extends Cart { function «total»($a) { return parent::«total»($a); } }
function f(Cart $cart, \\Lib\\Bill $bill) { $gift = new Gift(); $cart?->«total»($gift->«total»($bill->total())); }
"""
    check({"a.php": source}, "total", "amount")


def test_sql_function():
    source = "CREATE FUNCTION «total»(a int) RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql;\nSELECT «total»(total) FROM t;"
    check({"a.sql": source}, "total", "amount")


def test_cpp_names_that_the_grammar_cannot_place():
    check(
        {"a.cpp": "const int «MOST» = 1;\nstd::array<int, «MOST»> a;\nvoid f() { Row row(«MOST»); }\n"}, "MOST", "TOP"
    )
    source = "struct A { struct «Stats» {}; struct B { void f(«Stats» &s); }; };\nvoid A::B::f(«Stats» &s) {}\n"
    check({"a.cpp": source}, "Stats", "Counts")
    source = "struct Path { int «bends»(); };\ntemplate <class Line> int f(Line &line) { return line.bends(); }\n"
    assert offered(check({"a.cpp": source}, "bends", "turns")) == [("a.cpp", 2, "uncertain")]
