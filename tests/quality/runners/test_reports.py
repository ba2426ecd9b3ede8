"""Sample reports, written after each runner's format."""

import json

import pytest

from quality.runners import reports
from quality.runners.go import read_go_output
from quality.runners.rust import read_cargo_output
from quality.runners.suite import Suite
from quality.runners.tap import read_tap

PATHS = ["app/tests/test_a.py", "app/core/src/test/java/shop/CartTest.java", "app/src/test/kotlin/shop/TaxTest.kt"]
FILES = reports.Files(Suite("app", None, "", ""), PATHS)


def read(xml, exit_code=1):
    return outline(reports.read_report(xml.encode(), FILES), exit_code)


def outline(cases, exit_code=1):
    return [(case.name, case.status) for case in reports.with_distinct_names(cases, exit_code)]


def test_pytest():
    assert read("""<testsuites><testsuite>
        <testcase classname="tests.test_a.TestX" name="test_a[1]"/>
        <testcase classname="tests.test_a" name="test_b"><skipped type="pytest.xfail"/></testcase>
        <testcase classname="tests.test_a" name="test_c"><failure message="assert 0"/></testcase>
        <testcase classname="tests.test_a" name="test_c"><error message="failed on teardown with x"/></testcase>
        <testcase classname="" name="tests.test_a"><error message="collection failure">E  Boom</error></testcase>
        </testsuite></testsuites>""") == [
        ("app/tests/test_a.py::TestX::test_a[1]", "passed"),
        ("app/tests/test_a.py::test_b", "skipped"),
        ("app/tests/test_a.py::test_c", "failed"),
        ("app/tests/test_a.py", "broken"),
    ]


def test_surefire_counts_a_passed_rerun_as_a_pass():
    assert read("""<testsuite name="shop.CartTest">
        <testcase classname="shop.CartTest" name="adds"><flakyFailure message="once"/></testcase>
        <testcase classname="shop.CartTest$Empty" name="sums"><failure/><rerunFailure/></testcase>
        </testsuite>""") == [(f"{PATHS[1]}::adds", "passed"), (f"{PATHS[1]}::Empty::sums", "failed")]


def test_gradle():
    assert read("""<?xml version="1.0" encoding="UTF-8"?><testsuite name="shop.TaxTest" tests="3"><properties/>
        <testcase name="rounds()" classname="shop.TaxTest" time="0.01"/>
        <testcase name="exempts()" classname="shop.TaxTest"><failure message="expected: 0">at</failure></testcase>
        <testcase name="later()" classname="shop.TaxTest"><skipped/></testcase>
        <system-out><![CDATA[]]></system-out></testsuite>""") == [
        (f"{PATHS[2]}::rounds()", "passed"),
        (f"{PATHS[2]}::exempts()", "failed"),
        (f"{PATHS[2]}::later()", "skipped"),
    ]


def test_a_namesake_does_not_hide_a_failure():
    xml = '<testsuite><testcase name="a"><failure/></testcase><testcase name="a"/></testsuite>'
    assert read(xml) == [("a", "failed"), ("a (2)", "passed")]


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ('status="disabled"', "skipped"),
        ('status="notrun" result="suppressed"', "skipped"),
        ('status="run" result="skipped"', "skipped"),
        ('status="fail"', "failed"),
        ('status="run" result="completed"', "passed"),
    ],
)
def test_an_attribute_may_say_what_became_of_a_test(attributes, status):
    assert read(f'<testsuite><testcase name="rounds" {attributes}/></testsuite>') == [("rounds", status)]


@pytest.mark.parametrize(
    ("place", "exit_code", "name"),
    [("tests.test_a", 1, f"{PATHS[0]}::a"), ("shop.CartTest", 1, f"{PATHS[1]}::a"), ("", 0, "a")],
)
def test_a_failure_and_its_passing_rerun_are_one_test(place, exit_code, name):
    start = f'<testcase classname="{place}" name="a"'
    assert read(f"<testsuite>{start}><failure/></testcase>{start}/></testsuite>", exit_code) == [(name, "passed")]


@pytest.mark.parametrize("text", ["<testsuite>", "<html/>", '{"testResults": [5]}', "{", "\0"])
def test_an_unreadable_report_is_refused(text):
    with pytest.raises(reports.UnreadableReport):
        read(text)


def test_go():
    events = [
        {"Action": "pass", "Package": "shop", "Test": "TestCost/small"},
        {"Action": "output", "Package": "shop", "Test": "TestTax", "Output": "    tax_test.go:9: got 3\n"},
        {"Action": "fail", "Package": "shop", "Test": "TestTax"},
        {"Action": "fail", "Package": "shop"},
        {"Action": "skip", "Package": "shop/empty"},
        {"Action": "build-output", "ImportPath": "shop/cart [shop/cart.test]", "Output": "cart.go:3: undefined: x\n"},
        {"Action": "fail", "Package": "shop/cart"},
    ]
    cases = read_go_output("\n".join([*map(json.dumps, events), "{cut"]))
    assert outline(cases) == [("shop::TestCost[small]", "passed"), ("shop::TestTax", "failed"), ("shop/cart", "broken")]
    assert [case.message for case in cases] == ["", "tax_test.go:9: got 3", "cart.go:3: undefined: x"]


def test_cargo():
    cases = read_cargo_output(
        "     Running unittests src/lib.rs (target/debug/deps/shop-1a)\n"
        "test tests::small ... ok\ntest tests::big - should panic ... FAILED\ntest tests::slow ... ignored, later\n\n"
        "failures:\n\n---- tests::big stdout ----\nnote: test did not panic\n\nfailures:\n    tests::big\n"
        "   Doc-tests shop\ntest src/lib.rs - cost (line 3) ... ok\n"
    )
    assert outline(cases) == [
        ("src/lib.rs::tests::small", "passed"),
        ("src/lib.rs::tests::big", "failed"),
        ("src/lib.rs::tests::slow", "skipped"),
        ("Doc-tests shop::src/lib.rs - cost", "passed"),
    ]
    assert cases[1].message == "note: test did not panic"


@pytest.mark.parametrize(
    ("output", "percent"),
    [
        ("a.py  10  1  90%\nTOTAL   20   3   85%\n", 85),
        ("All files |   72.5 |  50 |\n", 72.5),
        ("coverage: 10.0% of statements\ncoverage: 90.0% of statements\n", None),
        ("3 passed [100%]", None),
    ],
)
def test_coverage(output, percent):
    assert reports.read_coverage(output) == percent


def test_rspec():
    def example(title, status):
        return {"id": "./tests/test_a.py[1:1]", "full_description": title, "status": status}

    report = {
        "messages": ["\nAn error occurred while loading ./tests/test_a.py.\nLoadError"],
        "examples": [
            example("Cart adds", "passed"),
            example("Cart totals", "failed"),
            example("Cart ships", "pending"),
        ],
        "summary": {"errors_outside_of_examples_count": 1},
    }
    assert read(json.dumps(report)) == [
        ("app/tests/test_a.py::Cart adds", "passed"),
        ("app/tests/test_a.py::Cart totals", "failed"),
        ("app/tests/test_a.py::Cart ships", "skipped"),
        ("app/tests/test_a.py", "broken"),
    ]


def test_dotnet():
    assert read("""<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
        <UnitTestResult testName="Shop.Cart.Adds" outcome="Passed"/>
        <UnitTestResult testName="Shop.Cart.Totals" outcome="Timeout"/>
        <UnitTestResult testName="Shop.Cart.Ships" outcome="NotExecuted"/>
        </Results></TestRun>""") == [
        ("Shop.Cart.Adds", "passed"),
        ("Shop.Cart.Totals", "failed"),
        ("Shop.Cart.Ships", "skipped"),
    ]


def test_tap_that_ends_before_its_plan_is_broken():
    output = "# Subtest: cart\n    ok 1 - adds\n    not ok 2 - ships # TODO\nnot ok 1 - cart # time=3ms\n"
    cases = [("cart > adds", "passed"), ("cart > ships", "skipped"), ("cart", "failed")]
    assert outline(read_tap(f"{output}1..1\n")) == cases
    assert outline(read_tap(output)) == [*cases, ("the rest", "broken")]
