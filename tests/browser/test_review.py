"""A review from the first screen to the pull request."""

import pytest
from playwright.sync_api import expect

from agents.pipelines.tasks import start_implementation
from gitops.models import Change, PullRequest
from quad.models import Job
from quality.suites.services import configure_suites
from tests.agents.loop.shop import FIFTY, FILES, SUITE
from tests.browser.walking import (
    NARROW,
    axe,  # noqa: F401
    faults_of,
)
from tests.support.instance import wait_until
from tests.support.remotes import FIX
from tests.support.replies import FIX_SHIPPING, create, diff, modify

pytestmark = pytest.mark.slow

LAPTOP = {"width": 1280, "height": 800}
RATES = create("shop/rates.py", "".join(f"ZONE_{number} = {number}\n" for number in range(60)))
EXPLANATION = "`shipping_cost` compared with `>`, so fifty itself was charged. " * 5


def test_from_the_first_screen_to_a_pull_request(site, model, ticket, remote, teammate, maintainer, axe):  # noqa: F811
    for files in (FILES, {".github/pull_request_template.md": "## Why\n\n## Checklist\n\n- [ ] Docs\n"}):
        remote.commit(files, "Add files\n\nSigned-off-by: Colleague <colleague@example.com>")
    configure_suites(ticket.repository, [SUITE])
    model.reply("implement", diff(FIX_SHIPPING, FIFTY, RATES, create("pytest.ini", "\n"), explanation=EXPLANATION))
    model.reply("fix", diff(modify("shop/shipping.py", (FIX, f"{FIX}  # Fifty counts."))))
    job = start_implementation(ticket=ticket, actor=teammate)
    wait_until(Job.objects.filter(pk=job.pk, state="done").exists, 120)
    page = site.open(ticket.get_absolute_url(), teammate)
    page.on("dialog", lambda dialog: dialog.accept())

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def file(path):
        return page.locator(".file-diff", has=page.get_by_label(f"Viewed {path}"))

    expect(page.locator("#gate-size")).to_be_hidden()
    assert not list(faults_of(page, "review-ticket", axe))
    page.get_by_role("link", name="Review", exact=True).click()
    page.set_viewport_size(LAPTOP)
    approve, bar = page.get_by_role("button", name="Approve and push"), page.get_by_role("region", name="Decision")
    assert page.locator("#diff .line").first.bounding_box()["y"] + 100 < bar.bounding_box()["y"]
    expect(approve).to_be_in_viewport(ratio=1)
    expect(bar).to_contain_text("Signed-off-by: Teammate <teammate@example.com>")
    expect(page.get_by_label("Description")).to_have_value(
        f"## Why\n\n{EXPLANATION.strip()}\n\n## Checklist\n\n- [ ] Docs"
    )

    page.get_by_label("Commit body").fill("My own body.")
    page.get_by_label("Description").fill("My own description.")
    file("shop/rates.py").get_by_label("Comment on new line 40").scroll_into_view_if_needed()
    expect(approve).to_be_in_viewport(ratio=1)
    held = []  # The second box is ticked before the first is answered, and that answer replaces its form.
    page.route("**/viewed", lambda route: held.append(route))
    for path in ("shop/rates.py", "shop/shipping.py"):
        with page.expect_request("**/viewed"):
            page.get_by_label(f"Viewed {path}").check()
    expect(file("shop/rates.py").locator(".diff")).to_be_hidden()
    for count, route in enumerate(held, 1):
        route.continue_()
        expect(bar).to_contain_text(f"{count} of 4 files viewed")
    page.unroute("**/viewed")
    expect(bar).to_contain_text("2 of 4 files viewed")
    file("pytest.ini").get_by_label("Comment on new line 1").click()
    page.get_by_label("Your comment on this line").fill("We need no configuration.")
    press("Add comment")
    expect(bar).to_contain_text("1 line comment")
    assert not list(faults_of(page, "review-first", axe))

    page.get_by_label("What should change?").fill("Say why.")
    file("pytest.ini").get_by_role("button", name="Drop this file").click()
    expect(page.get_by_role("region", name="Comments on other files")).to_contain_text("We need no configuration.")
    expect(page.get_by_label("What should change?")).to_have_value("Say why.")
    press("Request changes")
    expect(file("shop/shipping.py")).to_contain_text("Changed since revision 2")
    expect(bar).to_contain_text("1 of 3 files viewed")
    expect(page.get_by_label("What should change?")).to_have_value("")
    assert "We need no configuration." in model.calls_to("fix")[0].prompt
    page.get_by_role("link", name="Since revision 2", exact=True).click()
    expect(page.get_by_role("heading", name="1 file changed since revision 2")).to_be_visible()
    assert not list(faults_of(page, "review-since", axe))

    press("Reject")
    expect(approve).to_have_count(0)
    press("Undo the rejection")
    page.get_by_label("Branch").fill("main")
    page.evaluate("scrollTo(0, 0)")
    approve.click()
    expect(page.get_by_role("alert").first).to_be_in_viewport()
    expect(page.get_by_label("Commit body")).to_have_value("My own body.")
    page.get_by_label("Branch").fill("fifty")
    approve.click()
    page.get_by_role("link", name="Go to the pull request").click()
    assert remote.git("log", "-1", "--format=%b", "fifty").startswith("My own body.\n")
    assert PullRequest.objects.get().body.startswith("My own description.\n")
    assert Change.objects.get(state="approved").revision == 3

    press("Close pull request")
    press("Reopen")
    expect(page.get_by_text("A maintainer can merge this.")).to_be_visible()
    site.open(PullRequest.objects.get().get_absolute_url(), maintainer)
    assert not list(faults_of(page, "review-pull-request", axe))
    page.set_viewport_size(NARROW)
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_in_viewport(ratio=1)
