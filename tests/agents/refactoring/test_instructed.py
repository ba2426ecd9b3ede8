from gitops.models import Change
from tests.support.replies import calls, create, diff, done, edit_files, modify, run

URL = "/api/ai/dev-agent/refactor"


def edit(path, old, new):
    return modify(path, (old, new))


SIGNATURE = edit("shop/cart.py", "    def total(self):", "    def total(self, tax):")
CALL = edit("shop/views.py", "    return Cart().total()  # An empty Cart.", "    return Cart().total(0)")


def test_one_call_sees_every_affected_file_that_may_be_sent(api, repository, model):
    model.reply(
        "refactor", diff(edit("shop/cart.py", "class Cart:", "class Priced:\n    pass\n\n\nclass Cart(Priced):"))
    )

    data = api.post(URL, repository="shop", instruction="Extract an interface from Cart")

    [call] = model.calls
    listed = {file["path"]: file["may_send"] for file in data["affected_files"]}
    sent = ["shop/cart.py", "README.md", "app.yaml", "shop/views.py", "tests/test_views.py"]
    assert listed == dict.fromkeys(sent, True) | {".env": False}
    assert all(f"{path} (whole file)" in call.prompt for path in sent)
    assert "KIND=" not in call.prompt
    assert "class Order" not in call.prompt
    assert data["missed_references"] == []
    assert "check them yourself: `.env`" in data["suggestion"]["explanation"]


def test_a_call_that_kept_the_old_signature_is_reported(api, repository, model):
    model.reply("refactor", diff(SIGNATURE, CALL))
    data = api.post(URL, repository="shop", instruction="Give Cart.total a tax parameter")
    assert [(row["path"], row["line"]) for row in data["missed_references"]] == [("tests/test_views.py", 5)]
    assert "`tests/test_views.py:5`: the parameters of Cart.total changed" in Change.objects.get().explanation


def test_what_still_names_a_moved_file_is_reported(api, repository, model):
    move = {"path": "shop/cart.py", "action": "RENAME", "newPath": "shop/trolley.py"}
    model.reply("refactor", diff(move, edit("shop/views.py", "from .cart import Cart", "from .trolley import Cart")))
    data = api.post(URL, repository="shop", instruction="Move shop/cart.py to shop/trolley.py")
    assert {row["path"] for row in data["missed_references"]} == {"README.md", "app.yaml", "tests/test_views.py"}


def test_what_still_names_an_inlined_class_is_reported(api, repository, model):
    gone = [{"path": path, "action": "DELETE"} for path in ("shop/cart.py", "shop/views.py")]
    model.reply("refactor", diff(*gone, create("shop/pages.py", "def show():\n    return 0\n")))
    data = api.post(URL, repository="shop", instruction="Inline Cart")
    assert {"path": "README.md", "line": 3, "reason": "Cart no longer exists"} in data["missed_references"]


def test_a_file_that_is_left_out_is_neither_sent_nor_changed(api, repository, model):
    model.reply("refactor", diff(SIGNATURE, CALL), diff(SIGNATURE))
    data = api.post(URL, repository="shop", instruction="Give Cart.total a tax", exclude=["shop/views.py"])
    assert "An empty Cart" not in model.calls[0].prompt
    assert [file["path"] for file in data["suggestion"]["files"]] == ["shop/cart.py"]
    assert "shop/views.py" in {row["path"] for row in data["missed_references"]}


def test_files_that_do_not_fit_are_listed_and_a_script_changes_them(api, connect, model):
    padding = "".join(f"VALUE_{n} = compute({n}, 'text number {n}')\n" for n in range(100))
    users = {f"user_{n}.py": f"from rates import tax_rate\n{padding}tax_rate()\n" for n in range(8)}
    connect({"rates.py": "def tax_rate():\n    return 1\n", **users})
    signature = edit_files(edit("rates.py", "def tax_rate():", "def tax_rate(zone):"))
    model.reply("refactor", calls(signature, run("sed -i 's/^tax_rate()/tax_rate(1)/' user_*.py"), done()))
    data = api.post(URL, repository="shop", instruction="Give tax_rate a zone parameter")
    [call] = model.calls
    assert all(f"- {path}: lines 1, 102" in call.prompt for path in users)
    assert len(call.prompt) < 12_000
    assert (Change.objects.get().files.count(), data["missed_references"]) == (9, [])


def test_a_reply_that_changes_nothing_and_an_instruction_about_nothing(api, repository, model):
    model.reply("refactor", diff())
    assert api.refusal(422, URL, repository="shop", instruction="Inline Cart")["code"] == "no_change"
    repository.never_send = "*"
    repository.save()
    assert api.refusal(409, URL, repository="shop", instruction="Inline Cart")["code"] == "nothing_to_send"
