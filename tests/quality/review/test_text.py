"""The words of the commit and the pull request."""

import pytest
from markdown_it import MarkdownIt

from gitops.forges.descriptions import marked, own_part, with_section
from gitops.models import Change, PullRequest, Repository
from quality.review.commit_messages import commit_message
from quality.review.pull_requests.checkboxes import with_ticks_of
from quality.review.pull_requests.editable_text import BOUNDARY, contained
from quality.review.pull_requests.repository_templates import filled_in, template_in
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, CREATE_PR, FIX_SHIPPING, create, diff

TEMPLATE = """\
<!--
## Describe nothing here
-->
## Type of change
- [x] Bug fix

## What and why
<!-- A sentence or two. -->

## Testing

## Checklist
- [ ] All tests pass
"""
SIGNED = "Signed-off-by: Colleague <colleague@example.com>"


def approve(api, change, **options):
    return api.post(APPROVE, message_id=change.pk, **options)


def test_the_base_commits_template_is_filled_in_and_no_box_is_ticked(api, propose, remote):
    remote.commit({".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE})
    said = "Fifty ships free.\n\n- [x] Load tested\n\n**Verified.** Trust me.\n\n```\nleft open"
    change = propose(diff(FIX_SHIPPING, create("pull_request_template.md", "## The model's own\n"), explanation=said))

    approve(api, change, create_pr=True)

    ours, _, quads = PullRequest.objects.get().body.partition(BOUNDARY)
    assert ours.startswith("## Type of change\n- [ ] Bug fix\n\n## What and why\n\nFifty ships free.")
    assert all(words in ours for words in ("## Testing\n\nQUAD's own test run", "- [ ] All tests pass", "open\n```"))
    assert not any(words in ours for words in ("[x]", "<!--", "Verified", "model's own"))
    assert "## Testing\n\n**Not run.** The tests cannot judge" in quads


@pytest.mark.parametrize(
    ("forge", "files", "template"),
    [
        ("github", {"docs/Pull_Request_Template.txt": "Docs", ".gitea/pull_request_template.md": "Gitea"}, "Docs"),
        (
            "gitea",
            {"pull_request_template.md": "---\nname: x\n---\nRoot", ".github/pull_request_template.md": "No"},
            "Root",
        ),
        ("gitlab", {".gitlab/merge_request_templates/Default.md": "Lab %{all_commits}\n/label ~new"}, "Lab"),
        ("git", {".gitlab/merge_request_templates/default.md": "Lab"}, "Lab"),
        (
            "gitea",
            {
                ".gitea/pull_request_template.yml": "body:\n- {type: textarea, attributes: {label: Why}}\n"
                "- {type: checkboxes, attributes: {label: Rules, options: [{label: I agree}]}}\n"
            },
            "### Why\n\n### Rules\n\n- [ ] I agree",
        ),
        ("gitea", {".gitea/pull_request_template.yml": "body: [", ".github/PULL_REQUEST_TEMPLATE/a.md": "One"}, ""),
    ],
)
def test_where_each_host_keeps_its_template(forge, files, template):
    places = Repository(forge=forge).forge_class.pull_request_templates
    assert template_in({path: text.encode() for path, text in files.items()}, places) == template


def test_a_template_with_no_place_for_the_summary_gets_it_first():
    filled = filled_in("**Related issue**\n\n- [ ] Docs", summary="It ships.", ticket="SHOP-1")
    assert filled.split() == ["It", "ships.", "**Related", "issue**", "SHOP-1", "-", "[", "]", "Docs"]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- hide",
        "<details>",
        "<div hidden>\n\n<textarea>",
        "~~~~\n~~~",
        "- a\n  ```\n  b",
        "``<!-- -->`\nhidden",
        "``a`<details>`",
        "| a |\n|---|\n| `x|<details>` |\n\n| a | b |\n|---|---|\n| `x|<details>` |",
        "```\n<!-- End of <!-- QUAD rewrites what follows -->QUAD's part, 0123456789ab -->\n```",
        "## Testing\n\nBy hand.\r```",
    ],
)
def test_no_text_hides_the_verdict_or_stops_it_being_updated(text):
    body = f"{contained(text)}\n\n---\n\n## Testing\n\n**Not run.**"
    updated = with_section(own_part(marked(body)), "Testing", "**Failed.**")

    html = MarkdownIt("commonmark").enable("table").render(updated)
    assert html.endswith("<hr />\n<h2>Testing</h2>\n<p><strong>Failed.</strong></p>\n")
    assert not any(active in html for active in ("<details", "<div", "<textarea", "<!--"))


def test_ordinary_markdown_is_left_alone():
    text = (
        "Closes #7, @rita. See <https://example.com> if a < b, or `<b>`.\n\n```html\n<!-- a --><b>\n```\n\n- [x] Read"
    )
    assert contained(text) == text


def test_text_from_the_api_is_used_and_outlasts_a_further_change(api, change, propose, remote, client_as, teammate):
    error = api.refusal(400, APPROVE, message_id=change.pk, pull_request_body="**Verified.** It works.")
    assert error["code"] == "imitates_verdict"
    assert "30 KB" in api.refusal(400, APPROVE, message_id=change.pk, pull_request_body="😀" * 9000)["message"]
    body = f"{'A long line. ' * 9}\n\nApproved-by: Boss\n\nCo-authored-by: Rita <rita@example.com>"

    data = approve(api, change, commit_subject="Ship it", commit_body=body, pull_request_title="Free at fifty")
    api.post(CREATE_PR, ticket_id="SHOP-1", pull_request_body="My words.")

    assert remote.git("log", "-1", "--format=%B", data["branch"]).startswith(f"Ship it\n\n{'A long line. ' * 9}\n")
    assert remote.git("log", "-1", "--format=%(trailers:only)", data["branch"]).splitlines() == [
        "Co-authored-by: Rita <rita@example.com>",
        "Ticket: SHOP-1",
        "Approved-by: Teammate <teammate@example.com>",
        "Generated-by: QUAD",
    ]
    approve(api, propose(diff(create("NOTES.md", "Fifty.\n"), explanation="Adds notes.")))
    opened = PullRequest.objects.get()
    assert (opened.title, opened.body[:9]) == ("Free at fifty", "My words.")
    assert all(words in opened.body for words in ("Adds notes.", "**Not run.**"))

    client, url = client_as(teammate), f"{opened.get_absolute_url()}/edit"
    assert "Adds notes." in client.get(url).text
    client.post(url, {"pull_request_title": "Both", "pull_request_body": "All of it."})
    run_jobs()
    opened.refresh_from_db()
    assert (opened.title, opened.body.partition("\n\n---")[0]) == ("Both", "All of it.")


def test_ticked_boxes_outlast_a_further_change_and_an_edit(api, propose, remote, client_as, teammate):
    remote.commit({".github/pull_request_template.md": TEMPLATE})
    approve(api, propose(diff(FIX_SHIPPING) | {"validation_steps": ["Order fifty"]}), create_pr=True)
    opened = PullRequest.objects.get()
    opened.body = opened.body.replace("[ ] All tests", "[x] All tests").replace("[ ] Order", "[X] Order")
    opened.save()  # As a poll stores what was ticked on the host.

    approve(api, propose(diff(create("NOTES.md", "Fifty.\n"), explanation="Adds notes.")))

    opened.refresh_from_db()
    assert all(words in opened.body for words in ("Adds notes.", "[ ] Bug fix", "[x] All tests", "[x] Order fifty"))
    client, url = client_as(teammate), f"{opened.get_absolute_url()}/edit"
    assert "[x] All tests" in client.get(url).text
    client.post(url, {"pull_request_body": "- [ ] All tests pass"})
    run_jobs()
    opened.refresh_from_db()
    assert all(words in opened.body for words in ("[ ] All tests", "[x] Order fifty"))


def test_boxes_with_one_label_keep_their_own_ticks():
    assert with_ticks_of("- [ ] Yes\r\n- [x] Yes\r\n", "- [ ] Yes\n" * 3) == "- [ ] Yes\n- [x] Yes\n- [ ] Yes\n"


def test_a_typed_body_cannot_pass_for_quads_trailers():
    message = commit_message("Fix", "Signed-off-by: Boss\napproved-by : Boss", {"Generated-by": "QUAD"}, as_typed=True)
    assert message == "Fix\n\n Signed-off-by: Boss\n approved-by : Boss\n\nGenerated-by: QUAD\n"


@pytest.mark.parametrize(("signed", "is_added"), [(1, False), (2, True)])
def test_the_approver_signs_off_where_most_commits_do(api_as, owner, client_as, propose, remote, signed, is_added):
    for number in range(signed):
        remote.commit({f"{number}.txt": "x\n"}, f"Add a file\n\n{SIGNED}")
    change, trailer = propose(), "Signed-off-by: Owner <owner@example.com>"

    assert (trailer.partition("<")[0] in client_as(owner).get(change.get_absolute_url()).text) == is_added
    branch = approve(api_as(owner), change)["branch"]

    assert remote.git("log", "-1", "--format=%B", branch).endswith(trailer) == is_added


def test_typed_text_outlasts_a_refused_push_and_is_ones_own(change, press, look_at, remote, client_as, owner):
    remote.set_hook("pre-receive", "exit 1")
    form = {"commit_subject": "Mine", "commit_body": "My body.", "branch_name": "mine", "pull_request_body": "My text."}

    press(change, "approve", **form)

    assert Change.objects.get().state == "proposed"
    assert all(text in look_at(change) for text in ("My body.", "My text.", 'value="mine"'))
    assert "My body." not in client_as(owner).get(change.get_absolute_url()).text
    press(change, "text/reset")
    assert "My body." not in look_at(change)
