"""A shop with two commits that can be replayed, among some that cannot, and two models of different skill."""

from types import SimpleNamespace

from quality.suites.services import configure_suites
from tests.agents.loop.shop import FIFTY, FILES, SUITE, charging, check
from tests.support.remotes import BUG, FIX, Remote, git
from tests.support.replies import FIX_SHIPPING, calls, create, done, edit_files, modify

TEST_OF_GIFTS = "def test_wrap():\n    from shop.gifts import wrap\n    assert wrap(2) == 6\n"
GIFTS = create("shop/gifts.py", "def wrap(count):\n    return count * 3\n")
SOLVES = {"fifty": [FIX_SHIPPING, FIFTY], "gifts": [GIFTS, create("tests/test_own.py", TEST_OF_GIFTS)]}
RED = [modify("shop/shipping.py", (BUG, charging(1))), FIFTY]


def write_history(folder):
    remote = Remote(folder, FILES)
    mended = {"shop/shipping.py": FILES["shop/shipping.py"].replace(BUG, FIX)}
    fifty = remote.commit(mended | {"tests/test_edge.py": check("edge", 50, 0)}, "Ship fifty for free")
    docs = remote.commit({"NOTES.md": "zanzibar\n"}, "Mention zanzibar")
    remote.commit({"shop/extra.py": "A = 1\n", "tests/test_large.py": check("large", 90, 0)}, "Test large orders")
    wraps = {"shop/gifts.py": "def wrap(count):\n    return 3 * count\n", "tests/test_gifts.py": TEST_OF_GIFTS}
    gifts = remote.commit(wraps, "Wrap gifts at three each")
    git(remote.clone, "push", "--quiet", remote.url, f"{gifts}:refs/tags/v-later", f"{gifts}:refs/heads/later")

    def connect_to(connect):
        repository = connect(remote)
        configure_suites(repository, [SUITE])
        return repository

    return SimpleNamespace(remote=remote, fifty=fifty, docs=docs, gifts=gifts, connect=connect_to)


def add_models(server):
    """The cheap one fails at shipping, and gives up when it is told so."""

    def answer(call):
        task = "gifts" if "# The task\nWrap" in call.prompt else "fifty"
        if call.operation == "fix":
            return calls(done("I cannot."))
        return calls(edit_files(*(RED if (call.body["model"], task) == ("small", "fifty") else SOLVES[task])), done())

    server.reply("*", answer)
    offered = server.provider.offered_models
    small = offered.create(name="small", input_usd_per_mtok="0.3", output_usd_per_mtok=1, context_tokens=100_000)
    return [offered.get(pk=small.pk), offered.get(name="coder")]
