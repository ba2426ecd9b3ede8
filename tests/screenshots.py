"""Retakes the pictures in docs/images by following the tutorial: bin/quad test tests/screenshots.py

The model's replies are scripted. The repository, the test runs, the push and the merge are real.
"""

from pathlib import Path

from django.urls import reverse
from playwright.sync_api import expect

from gitops.models import Repository
from quality.suites.services import configure_suites
from tests.agents.loop.shop import FIFTY, FILES, SUITE
from tests.support.gates import cites
from tests.support.instance import wait_until
from tests.support.remotes import FIX, Remote
from tests.support.replies import FIX_SHIPPING, diff

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WIDTH = 1200

TITLE = "An order of exactly $50 is charged for shipping"
DESCRIPTION = "We promise free shipping from $50, but `shipping_cost(50)` in `shop/shipping.py` returns 5, not 0."
ANALYSIS = {
    "analysis": {
        "complexity": "simple",
        "estimated_hours": 1,
        "affected_layers": ["service"],
        "suggested_files": ["shop/shipping.py", "tests/test_fifty.py"],
        "components": ["shipping"],
        "decisions": [],
        "uncertainty": "low",
    },
    "context": {"known": {"domain": "shop/shipping.py", "task": "ticket"}, "missing": []},
    "subtasks": [],
}
CHANGE = diff(
    FIX_SHIPPING,
    FIFTY,
    explanation="`shipping_cost` compared with `>`, so the threshold itself was charged. It now uses `>=`.",
    validation_steps=["Order goods for exactly $50, and check that shipping is free."],
    commit_message="Ship orders of exactly $50 free",
    decisions=cites("FREE_FROM = 50"),
    confidence={"shipping": 0.95},
    drift=[],
)


def capture(page, name, height, *, at_end=False):
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    page.evaluate(f"scrollTo(0, {'document.body.scrollHeight' if at_end else 0})")
    assert "/tmp" not in page.locator("body").inner_text()
    page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def test_follow_the_tutorial(site, owner, tmp_path, request):
    remote = Remote(tmp_path / "shop", FILES)
    page = site.open(reverse("agents:guide", args=["acme"]), owner)

    def press(name):
        button, link = (page.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        button.or_(link).first.click()

    def fill(**fields):
        for name, value in fields.items():
            page.locator(f"[name={name}]").fill(value)

    capture(page, "guide", 524)
    model = request.getfixturevalue("model")  # Only now, so that the guide shows its empty form.
    model.reply("analyze", ANALYSIS)
    model.reply("implement", CHANGE)

    press("Connect a repository")
    fill(name="shop", project_key="SHOP", url="https://git.example.com/acme/shop.git")  # Shown, and never sent.
    capture(page, "connect", 740)
    owner.user.is_superuser = True  # Only the operator may connect a local path.
    owner.user.save()
    fill(url=remote.url)
    press("Check and connect")
    wait_until(Repository.objects.filter(status="ready").exists, 60)
    configure_suites(Repository.objects.get(), [SUITE])

    press("Write a ticket")
    fill(title=TITLE, description=DESCRIPTION)
    press("Create ticket")
    press("Analyse")
    expect(page.get_by_role("complementary", name="Details")).to_contain_text("1 hour")
    press("Implement")
    expect(page.get_by_role("region", name="Agent")).to_contain_text("Ready for review", timeout=180_000)
    expect(page.locator(".spinner")).to_have_count(0)
    capture(page, "ticket", 860)

    press("Review")
    expect(page.get_by_text("The tests show that this change works")).to_be_visible()
    capture(page, "review", 800)
    capture(page, "approve", 800, at_end=True)

    press("Approve and push")
    press("Pull request #1")
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_enabled()
    expect(page.locator(".spinner")).to_have_count(0)
    capture(page, "pull-request", 776)

    press("Merge")
    expect(page.get_by_text("Merged into main")).to_be_visible()
    assert FIX.encode() in remote.read("shop/shipping.py")
