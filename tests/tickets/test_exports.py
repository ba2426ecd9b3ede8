"""Reading files, which needs no database."""

import codecs
import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from quad.core.errors import InvalidInput, QuadError, TooLarge
from tickets.importing.exports import read_export
from tickets.importing.tables import Ambiguous
from tickets.importing.vocabulary import CHOICES, meaning_of, words_for

EXPORTS = Path(__file__).parent / "exports"


def sample(name):
    return (EXPORTS / name).read_bytes()


def described(content):
    return [(item.key, item.fields, item.parent and item.parent.key) for item in read_export(content).items]


def titles(text):
    return [item.fields["title"] for item in read_export(text.encode()).items]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_jira_repeats_its_label_column_and_names_parents_by_id():
    export = read_export(sample("jira.csv"))
    tax, checkout, shop, crash = export.items
    assert export.format == "Jira (UTF-8, commas)"
    assert tax.fields == {
        "title": "Round the tax",
        "description": 'Totals are off by 0,01 €.\n\nh2. Steps\nAdd a "café" mug; then pay.',
        "labels": ["tax", "back-end"],
        "ticket_type": "task",
        "priority": "critical",
        "status": "in_progress",
    }
    assert (tax.key, tax.parent, checkout.parent, shop.parent) == ("WEB-12", checkout, shop, None)
    assert (crash.fields["status"], crash.remarks) == ("done", ["status Shipped to EU"])


def test_linear_has_types_in_its_labels_and_guards_formulas():
    cards, formula, fax = read_export(sample("linear.csv")).items
    assert cards.fields["description"] == "- Sell them\n- Redeem them"
    assert (cards.fields["ticket_type"], cards.fields["labels"]) == ("story", ["Feature", "payments"])
    assert (formula.fields["title"], formula.parent) == ("=SUM() shows in the résumé", cards)
    assert fax.fields["status"] == "cancelled"


def test_github_projects_has_no_quoting_and_its_keys_are_addresses():
    search, exact, draft = read_export(sample("github.tsv")).items
    assert (search.key, search.fields["original_url"]) == ("acme/shop#4", "https://github.com/acme/shop/issues/4")
    assert (exact.fields["title"], exact.parent) == ('"Exact" matches come first', search)
    assert (draft.key, draft.fields["title"]) == ("", 'A draft about 5" screens, für später')


SAVED = {
    "semicolons": lambda rows: table(rows, delimiter=";").encode(),
    "tabs": lambda rows: table(rows, delimiter="\t").encode(),
    "Excel's hint": lambda rows: f"sep=;\r\n{table(rows, delimiter=';')}".encode(),
    "byte-order mark": lambda rows: table(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: table(rows, delimiter="\t").encode("utf-16"),
    "UTF-16 without a mark": lambda rows: table(rows).encode("utf-16-be"),
    "Windows-1252": lambda rows: table(rows, delimiter=";").encode("cp1252"),
    "capitals": lambda rows: table([[cell.upper() for cell in rows[0]], *rows[1:]]).encode(),
    "repeated header": lambda rows: table([*rows[:2], rows[0], *rows[2:]]).encode(),
    "empty rows": lambda rows: table([[], rows[0], [""] * 5, *rows[1:], [], [" "]]).encode(),
    "a title above": lambda rows: table([["Summary"], ["Exported on Monday, by Zoë"], [], *rows]).encode(),
    "old Macintosh line ends": lambda rows: table(rows, lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
}


@pytest.mark.parametrize("name", ["jira.csv", "jira-es.csv", "linear.csv", "azure.csv", "plain.csv"])
@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name, how):
    rows = list(csv.reader(io.StringIO(sample(name).decode(), newline="")))
    assert described(SAVED[how](rows)) == described(sample(name))


def test_joined_exports_may_differ_in_their_columns_and_overlap():
    text = "Summary,Issue key,Labels\nOne,A-1,x\nIssue key,Summary,Labels,Labels\nA-2,Two,y,z\nA-1,One,x,\n"
    export = read_export(text.encode())
    assert [(item.key, item.fields["labels"]) for item in export.items] == [("A-1", ["x"]), ("A-2", ["y", "z"])]
    assert export.notes == ["Rows left out because they repeat an earlier row: 1."]


def test_one_column_needs_no_separator():
    assert titles("Title\nRed, green; blue\nTwo\n") == ["Red, green; blue", "Two"]


def test_a_long_title_is_kept_whole_in_the_description():
    (item,) = read_export(f"Title,Description\n{'word ' * 80},More\n".encode()).items
    assert len(item.fields["title"]) == 250
    assert item.fields["description"] == f"{('word ' * 80).strip()}\n\nMore"


def test_an_unknown_word_is_reported_and_can_be_given_a_meaning():
    content = b"Title,Status\nOne,Blocked\nTwo,Blocked\n"
    assert read_export(content).unknown_words == {("status", "Blocked"): 2}
    assert read_export(content, {"status": {"BLOCKED": "todo"}}).items[0].fields["status"] == "todo"


def test_only_a_web_address_becomes_a_link():
    assert "original_url" not in read_export(b"Title,URL\nOne,javascript:alert(1)\n").items[0].fields


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "The file is empty"),
        (b"Title,Status\n", "a header but no tickets"),
        (b"Colour,Size\nred,4\n", "Which column holds the tickets' titles. The header is “Colour”, “Size”"),
        (b"Title,Status\nOne,Done\n,Done\n", "Row 3 has no title"),
        (b"Title,Status\nOne, two,Done\n", "Row 2 has 3 cells, but the header has 2"),
        (b'Title,Status\nOne,Done\n"Two,Done\nThree,Done\n', "Row 3 has a quotation that is never closed"),
        (b'Title,Notes\nOne,"a\nb"\n,c\n', r"Row 3 \(line 4\) has no title"),
        (b"Key,Title\nA-1,One\na-1,Two\n", "Row 2 and row 3 both have the key"),
        (b"Title,Status,Status\nOne,Done,Open\n", "Row 2 has different values under the repeated column “Status”"),
        (b"Key,Title,Parent\nA,One,B\nB,Two,A\n", "Row 2: “A” is its own parent or ancestor"),
        (b"Title,Parent\nOne,\nOne,\nTwo,One\n", "Row 4 has the parent “One”, which is the title of both row 2 and"),
        (b"ID,Title\n1.23457E+11,One\n", "Row 2 has the id .* rounded"),
        ("Title\nОшибка в корзине\n".encode("cp1251"), "Line 2 is not UTF-8"),
        ("Title\nGrüße, süß\n".encode() + b"caf\xe9\n", "or is damaged"),
        (codecs.BOM_UTF16_LE + b"T\x00i", "or is damaged"),
        (b"PK\x03\x04rest", "is a workbook"),
        (b'[{"number": 1}]', "looks like JSON"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause_and_row(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_export(content)


def test_limits_name_their_settings(settings):
    settings.MAX_IMPORT_BYTES, settings.MAX_TEXT_BYTES = 100, 10
    with pytest.raises(TooLarge, match="QUAD_MAX_IMPORT_BYTES"):
        read_export(b"Title\n" + b"x" * 100)
    with pytest.raises(TooLarge, match=r"Row 2: .*QUAD_MAX_TEXT_BYTES"):
        read_export(b"Title,Description\nOne,far too many words\n")


@examples(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(sorted(EXPORTS.iterdir())), st.integers(0, 700), st.integers(0, 30), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(path, start, length, noise):
    content = path.read_bytes()
    try:
        items = read_export(content[:start] + noise + content[start + length :]).items
    except QuadError:
        return
    assert all(item.fields["title"] and "\0" not in "".join(map(str, item.fields.values())) for item in items)


@pytest.mark.parametrize("row", ["Fix login,Task,Resolved", "Summary,Task,Status", "Title,Task,Resolved"])
def test_a_row_whose_cells_are_names_of_columns_is_still_a_ticket(row):
    assert titles(f"Title,Type,Status\n{row}\nNext,Bug,Done\n") == [row.partition(",")[0], "Next"]


def test_quotes_in_a_title_survive_a_spreadsheets_tsv():
    rows = [line.split("\t") for line in sample("github.tsv").decode().splitlines()]
    assert described(SAVED["tabs"](rows)) == described(sample("github.tsv"))


def kinds(item):
    return item.key, item.fields["ticket_type"], item.fields["status"], item.fields["priority"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Resumen,Clave de incidencia,Tipo de Incidencia,Estado,Prioridad", "Error,Finalizada,High"),
        ("Zusammenfassung,Vorgangsschlüssel,Vorgangstyp,Status,Priorität", "Fehler,Fertig,Hoch"),
        ("Résumé,Clé de ticket,Type de ticket,État,Priorité", "Bogue,Terminé(e),Élevée"),
        ("Resumo,Chave da item,Tipo de item,Status,Prioridade", "Erro,Concluido,Alta"),
        ("Riepilogo,Chiave ticket,Tipo ticket,Stato,Priorità", "Errore,Completato,Alta"),
        ("Samenvatting,Issue-sleutel,Issuetype,Status,Prioriteit", "Fout,Gereed,Hoog"),
        ("Podsumowanie,Klucz zgłoszenia,Typ zgłoszenia,Status,Priorytet", "Błąd,Gotowe,Wysoki"),
        ("Тема,Ключ проблемы,Тип задачи,Статус,Приоритет", "Ошибка,Готово,Высокий"),
        ("要約,課題キー,課題タイプ,ステータス,優先度", "バグ,完了,高"),
        ("概要,问题关键字,问题类型,状态,优先级", "故障,已完成,高"),
        ("요약,이슈 키,이슈 유형,상태,우선순위", "버그,완료,높음"),
    ],
)
def test_jira_in_other_languages(header, row):
    export = read_export(f"{header}\nEl carrito pierde el cupón,TDA-1,{row}\n".encode())
    assert [kinds(item) for item in export.items] == [("TDA-1", "bug", "done", "high")]
    assert (export.tracker, export.unread_columns) == ("Jira", [])


def test_jiras_resolution_tells_done_from_cancelled():
    cart, coupon, fax = read_export(sample("jira-es.csv")).items
    assert (cart.fields["status"], cart.fields["labels"], coupon.parent) == ("done", ["carrito", "cupón"], cart)
    assert kinds(fax) == ("TDA-3", "task", "cancelled", "low")


@pytest.mark.parametrize("field", CHOICES)
def test_no_word_has_two_meanings(field):
    words = words_for(field)
    assert set(words) == set(CHOICES[field].values)
    assert all(meaning_of(field, word) == value for value in words for word in words[value])


def test_an_azure_devops_tree_of_any_depth():
    export = read_export(sample("azure.csv"))
    parents = {item.key: item.parent and item.parent.key for item in export.items}
    assert parents == {"5": None, "7": "5", "8": "7", "9": "8", "12": "5", "20": None}
    assert (export.tracker, kinds(export.items[4])) == ("Azure DevOps", ("12", "bug", "cancelled", "low"))
    levels = range(12)
    rows = [[f"Title {level + 1}" for level in levels], *([""] * level + ["Step"] for level in levels)]
    items = read_export(table(rows).encode()).items
    assert [item.parent for item in items] == [None, *items[:-1]]


def test_numbers_survive_a_spreadsheets_formatting():
    (item,) = read_export('ID,Work Item Type,Title,Priority\n"\uff11,204",Task,Cart,2.0\n'.encode()).items
    assert (item.key, item.fields["priority"]) == ("1204", "high")


def test_a_task_row_is_not_taken_for_the_header():
    cards, balance = read_export(
        b"ID,Work Item Type,Title 1,Title 2\n7,Feature,Gift cards,\n8,Task,,Store the balance\n"
    ).items
    assert (cards.fields["title"], balance.fields["title"], balance.parent) == (
        "Gift cards",
        "Store the balance",
        cards,
    )
    content = b"Tunnus,Laji,Otsikko\n1,Task,Cart\n2,Task,Resolved\n"
    with pytest.raises(Ambiguous, match="The header is “Tunnus”"):
        read_export(content)
    items = read_export(content, columns={"title": "Otsikko", "key": "tunnus"}).items
    assert [(item.key, item.fields["title"]) for item in items] == [("1", "Cart"), ("2", "Resolved")]


@pytest.mark.parametrize("number", ["#", "Issue #", "No.", "№"])
def test_a_number_an_owner_and_an_issue(number):
    (item,) = read_export(f"{number},Issue,Owner\n4,Tax is off,Ann\n".encode()).items
    assert (item.key, item.fields["title"], item.assignee) == ("4", "Tax is off", "Ann")


@pytest.mark.parametrize("text", ["Name,Task\nAnn,Cart\n", "Issue,What\nWEB-1,Cart\n"])
def test_a_title_column_that_is_in_doubt_is_asked_about(text):
    with pytest.raises(Ambiguous, match="Which column holds the tickets' titles"):
        read_export(text.encode())


def test_choosing_one_of_two_possible_titles_for_another_field_settles_it():
    (item,) = read_export(b"Name,Task\nAnn,Cart\n", columns={"assignee": "Name"}).items
    assert (item.fields["title"], item.assignee) == ("Cart", "Ann")
    assert titles("Name,Task,Summary\nAnn,Yes,Cart\n") == ["Cart"]


def test_a_gitlab_address_names_its_whole_project():
    (item,) = read_export(b"Title,URL\nTax,https://gitlab.example/acme/web/shop/-/issues/7\n").items
    assert item.key == "acme/web/shop#7"


@pytest.mark.parametrize(
    "text", ["Name,Ticket\nCart,WEB-1\n", "Item,Task\n1,Cart\n", "Task,Issue\nCart,https://example.com/1\n"]
)
def test_a_column_of_numbers_keys_or_addresses_is_no_rival_for_the_title(text):
    assert titles(text) == ["Cart"]


def azure_description(*cells):
    header = ["ID", "Work Item Type", "Title", "Description", "Repro Steps", "Acceptance Criteria"]
    return read_export(table([header, [7, "Bug", "Cart", *cells]]).encode()).items[0].fields["description"]


def test_azure_devops_html_becomes_markdown_with_the_steps_and_the_criteria():
    description = '<div>Tax &amp;&nbsp;<b>net_total</b></div><div><a href="https://example.com/a">See</a></div>'
    steps = "<style>p {}</style><ol><li>Add a mug</li><li>Pay</li></ol><pre>if a &lt; b:\n    pay()</pre>"
    assert azure_description(description, steps, "<ul><li>No cent is lost</li></ul>") == (
        "Tax & **net_total**\n\n[See](https://example.com/a)\n\n"
        "## Repro Steps\n\n1. Add a mug\n2. Pay\n\n```\nif a < b:\n    pay()\n```\n\n"
        "## Acceptance Criteria\n\n- No cent is lost"
    )


@pytest.mark.parametrize("text", ["Use `<div></div>` if a < b.", "* List<int>\n* two"])
def test_markdown_from_azure_devops_stays_as_it_is(text):
    assert azure_description(text) == text


def test_html_that_is_nested_too_deep_loses_nothing():
    assert "Deep" in azure_description("<div>" * 2000 + "Deep</div>")
