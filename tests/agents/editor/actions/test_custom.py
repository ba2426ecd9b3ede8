import pytest

from agents.editor.actions.custom.templates import VARIABLES, Template, read_template
from agents.editor.actions.models import CustomAction
from quad.core.errors import InvalidInput
from tests.agents.editor.actions.shop import CART, fenced

pytestmark = pytest.mark.slow

KEY = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
SUM = "    return sum(with_tax(price) for price in prices)\n"


def prompt(destination, text="Do it to {{ selection }}", more=""):
    return f"---\ndestination: {destination}\n{more}---\n{text}\n"


def test_a_template_gets_its_variables(act, model, acme):
    template = "{{ language }}|{{ path }}|{{ symbol }}|{{ selection }}|{{ file|length }}|{{ toolchain }}"
    CustomAction.objects.create(organization=acme, name="ask", title="Ask", template=template)
    model.reply("custom_action", "Fine.")
    assert act("custom", name="ask", line=5, column=12, end_line=5, end_column=15)["content"] == "Fine."
    assert f"python|shop/cart.py|total|sum|{len(CART)}|## Toolchain" in model.calls[0].prompt


@pytest.mark.parametrize(
    ("destination", "place", "reply", "expected"),
    [
        ("replace", {"line": 5, "end_line": 5}, "a = 1\nreturn a\n", CART.replace(SUM, "    a = 1\n    return a\n")),
        ("replace", {"line": 5, "end_line": 6, "end_column": 1}, "  return 1\n", CART.replace(SUM, "    return 1\n")),
        ("replace", {"line": 5, "column": 12, "end_line": 5, "end_column": 15}, "max\n", CART.replace("sum", "max")),
        ("replace", {"symbol": "total"}, "total = sum\n", CART.replace(f"def total(prices):\n{SUM}", "total = sum\n")),
        ("insert", {"line": 5}, "print(1)\n", CART.replace(SUM, f"    print(1)\n{SUM}")),
        ("insert", {"line": 5, "column": 5}, "print(1)\n", CART.replace(SUM, f"    print(1)\n{SUM}")),
    ],
)
def test_a_reply_lands_at_the_right_depth(act, model, remote, destination, place, reply, expected):
    remote.commit({".ai/prompts/do.md": prompt(destination)})
    model.reply("custom_action", fenced(reply))
    assert act("custom", name="do", **place)["tree"]["shop/cart.py"].decode() == expected


def test_a_reply_that_breaks_the_file_is_refused(act, model, remote):
    remote.commit({".ai/prompts/do.md": prompt("replace")})
    model.reply("custom_action", "return (")
    assert "syntax error" in act.refusal(422, "custom", name="do", line=5, end_line=5)["message"]


def test_a_secret_goes_out_masked_and_comes_back_whole(act, model, remote):
    remote.commit({".ai/prompts/do.md": prompt("replace", "<{{ selection }}>"), "a.py": f'token = "{KEY}"\n'})
    model.reply("custom_action", lambda call: "TOKEN" + call.prompt.rpartition("<token")[2].rpartition(">")[0])
    assert act("custom", name="do", path="a.py", line=1, end_line=1)["tree"]["a.py"].decode() == f'TOKEN = "{KEY}"\n'
    assert KEY not in model.calls[0].prompt


def test_a_new_file_takes_its_path_from_a_template(act, model, remote):
    paths = {"notes": "docs/{{ stem }}.md", "taken": "README.md", "outside": "../{{ stem }}"}
    remote.commit({f".ai/prompts/{name}.md": prompt("new file", more=f"path: {paths[name]}\n") for name in paths})
    model.reply("custom_action", page := "# Cart\n\n```python\ntotal([])\n```\n")
    assert act("custom", name="notes")["tree"]["docs/cart.md"].decode() == page
    assert act.refusal(409, "custom", name="taken")["code"] == "file_exists"
    assert act.refusal(400, "custom", name="outside")["code"] == "invalid_path"


def test_the_nearest_template_of_a_name_wins(api, connect, acme, outsider):
    shop, other = connect({".ai/prompts/a.md": "Hi", ".ai/prompts/README.md": "About"}), connect({"a": ""}, "other")
    for name, title, repository in [("a", "Lost", None), ("b", "Own", shop), ("b", "Lost", None), ("c", "Lost", other)]:
        CustomAction.objects.create(organization=acme, repository=repository, name=name, title=title, template="Hi")
    CustomAction.objects.create(organization=outsider.organization, name="d", title="Lost", template="Hi")
    assert [row["title"] for row in api.get("/api/ai/actions/custom/shop")["results"]] == ["A", "Own"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{ selection.__class__.__mro__ }}", "unsafe"),
        ("{{ selction }}", "no variable selction"),
        ("One\n{% if %}", "on line 2"),
        ("{% include 'README.md' %}", "no loader"),
        ("{{ 'a' * 10 ** 10 }}", "too much memory"),
        ("{{ 'a' * 10 ** 6 }}", "over 200,000 characters"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "takes too long"),
    ],
)
def test_a_template_stays_within_its_sandbox(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        Template("a", "A", text).render(dict.fromkeys(VARIABLES, ""))


def test_code_in_a_variable_is_not_a_template():
    assert Template("a", "A", "{{ file }}").render({"file": "<{{ 7 * 7 }}>"}) == ("<{{ 7 * 7 }}>", "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (prompt("elsewhere"), "destination must be one of"),
        (prompt("new_file"), "needs a path"),
        (prompt("new_file", more="path: {{ stem }}.md\n"), "quotes"),
        ("---\ndestination: insert\nHi", "no closing"),
        ("---\ndestinaton: insert\n---\nHi", "did you mean destination"),
        ("---\n- a\n---\nHi", "key: value"),
        ("", "no prompt"),
        ("\0", "not text"),
    ],
)
def test_a_faulty_file_says_what_is_wrong(content, cause):
    with pytest.raises(InvalidInput, match=f".ai/prompts/a.md cannot be used: .*{cause}"):
        read_template(".ai/prompts/a.md", content.encode()).render({})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(encoding):
    text = prompt("Insert", "Café", "Title: No\n").replace("\n", "\r\n")
    found = read_template("a.md", text.encode(encoding))
    assert (found.title, found.destination, found.text) == ("No", "insert", "Café\n")


def test_the_admin_checks_a_template_before_saving_it(client_as, owner, acme):
    def add(**fields):
        usual = {
            "organization": acme.pk,
            "title": "Ask",
            "name": "ask",
            "template": "{{ file }}",
            "destination": "chat",
        }
        return client_as(owner).post("/admin/agents/customaction/add/", usual | fields)

    assert "no variable fiel" in add(template="{{ fiel }}").text
    assert "Say where the new file goes" in add(destination="new_file").text
    assert add().status_code == 302
    assert "already exists" in add().text
    assert CustomAction.objects.count() == 1
