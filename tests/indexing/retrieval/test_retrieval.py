from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexing.languages import outline
from indexing.languages.paths import classify
from indexing.retrieval.chunks import MAX_CHUNK_LENGTH, chunk_starts, split_lines
from indexing.retrieval.corpus import Corpus
from indexing.retrieval.digests import digest
from indexing.retrieval.queries import read_query
from indexing.retrieval.ranking import rank
from indexing.retrieval.terms import hash_terms, terms_of, text_hashes, tokens_of

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def ranked(files, query):
    corpus = Corpus().overlaid((path, classify(path), digest(path, text.encode())) for path, text in files.items())
    return [corpus.files[number].path for number in rank(corpus, read_query(query)).best_files()]


def test_identifiers_give_their_words_and_themselves():
    assert terms_of("getUserById") == terms_of("GET_USER_BY_ID") == ["get", "user", "by", "id", "getuserbyid"]
    assert terms_of("HTTPServer") == ["http", "server", "httpserver"]


@pytest.mark.parametrize("forms", ["cache caches cached caching", "query queries queried", "class classes"])
def test_inflections_are_one_term(forms):
    assert len(set(terms_of(forms))) == 1


@seeded
@given(st.text("abAB_1 .é—运费\n"))
def test_files_and_queries_are_split_alike(text):
    assert sorted(text_hashes(tokens_of(text.encode()))) == sorted(hash_terms(terms_of(text)))


@seeded
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 130), st.integers(0, 3)), min_size=1, max_size=6))
def test_chunks_cover_the_file_and_keep_short_definitions_whole(shapes):
    source = "".join("# Why\n" * notes + "def f():\n" + "    x()\n" * body + "\n" * gap for notes, body, gap in shapes)
    lines, symbols = split_lines(source.encode()), outline("a.py", source.encode()).symbols
    starts = chunk_starts(lines, symbols)
    assert starts[0] == 1
    assert all(0 < stop - start <= 1.2 * MAX_CHUNK_LENGTH for start, stop in pairwise([*starts, len(lines) + 1]))
    for symbol in symbols:
        if symbol.end_line - symbol.start_line < MAX_CHUNK_LENGTH:
            assert not any(symbol.start_line < start <= symbol.end_line for start in starts)


@pytest.mark.parametrize(
    ("trace", "innermost", "line"),
    [
        ('  File "/a/main.py", line 3, in run\n    go()\n  File "/a/cart.py", line 9, in go', "/a/cart.py", 9),
        ("    at go (/a/cart.js:9:4)\n    at run (/a/main.js:3:1)", "/a/cart.js", 9),
        ("\tat shop.Cart.go(Cart.java:9)\n\tat shop.Main.run(Main.java:3)", "Cart.java", 9),
        ("   at Shop.Cart.Go() in C:\\a\\Cart.cs:line 9", "/a/Cart.cs", 9),
        ("main.go()\n\t/a/cart.go:9 +0x1d\nmain.run()\n\t/a/main.go:3 +0x2e", "/a/cart.go", 9),
    ],
)
def test_stack_traces_are_read_innermost_first_and_kept_out_of_the_words(trace, innermost, line):
    query = read_query(f"It crashes\n{trace}")
    assert next((frame.text, frame.line) for frame in query.frames if frame.line) == (innermost, line)
    assert "cart" not in query.terms


def test_the_title_outweighs_a_template_a_pasted_setting_and_a_stack_trace():
    files = {
        "lib/rules/no-empty-list.js": "function check(node) { return node.items.length; }",
        "lib/rules/no-long-line.js": "function check(node) { return node.width; }",
        "lib/engine/event-walker.js": "class EventWalker { enterNode(node) { this.applyRule(node); } applyRule() {} }",
    }
    ticket = (
        "no-empty-list crashes\n<!-- Say how wide the long line is -->\nrules: {'no-long-line': 'off'}\n"
        "    at EventWalker.applyRule (/x/lib/engine/event-walker.js:1:9)\n"
        "    at EventWalker.enterNode (/x/lib/engine/event-walker.js:1:2)"
    )
    assert ranked(files, ticket)[0] == "lib/rules/no-empty-list.js"


def test_a_matching_test_points_to_the_file_that_it_is_named_after():
    files = {
        "a/basket.go": "func run() {}",
        "a/ledger.go": "func run() {}",
        "a/ledger_test.go": "func TestOverdraft() {}",
    }
    assert ranked(files, "overdraft")[:2] == ["a/ledger_test.go", "a/ledger.go"]


def test_filler_words_count_only_when_there_are_no_others():
    assert "where" not in read_query("where is the cart").terms
    assert {"is", "not"} <= read_query("is not").terms.keys()


def test_words_in_a_row_find_the_name_that_joins_them():
    files = {"a.py": "x = reset(password, link)\n", "b.py": "x = password_reset(link)\n"}
    assert ranked(files, "password reset")[0] == "b.py"


def test_a_quotation_beats_the_same_words_in_another_order():
    files = {
        f"{name}.py": f"def f():\n  fail('{text}')"
        for name, text in [("a", "open file cannot"), ("b", "cannot open file")]
    }
    assert ranked(files, "cannot open file")[0] == "b.py"
