"""Comments, mentions, and the links in a ticket's text."""

import re

import pytest

from quad.core.errors import Forbidden
from quad.core.markdown import render_markdown
from quad.models import Notification
from tests.support.factories import MembershipFactory, RepositoryFactory
from tests.tickets.test_attachments import SVG, attach, picture
from tickets.services import add_comment, create_ticket, delete_comment, edit_comment, update_ticket


@pytest.fixture
def ticket(acme, teammate):
    return create_ticket(repository=RepositoryFactory(organization=acme), actor=teammate, title="Fifty ships free")


def told():
    return sorted(Notification.objects.values_list("member__user__email", flat=True))


def test_a_comment_is_edited_by_its_author_and_deleted_by_them_or_a_maintainer(ticket, teammate, maintainer):
    own, theirs = (add_comment(ticket=ticket, actor=who, body="Frist") for who in (teammate, maintainer))
    with pytest.raises(Forbidden, match="Only the person who wrote"):
        edit_comment(comment=own, actor=maintainer, body="Mine now")
    with pytest.raises(Forbidden, match="or a maintainer"):
        delete_comment(comment=theirs, actor=teammate)
    edit_comment(comment=own, actor=teammate, body="First")
    assert ticket.comments.exclude(edited_at=None).get().body == "First"
    delete_comment(comment=own, actor=maintainer)
    assert (ticket.comments.get(), ticket.history.last().summary) == (theirs, "deleted a comment by Teammate")


def test_a_mention_notifies_a_member_once(ticket, teammate, owner, viewer, maintainer, outsider):
    body = "@Owner and @owner@example.com. Not @outsider, @teammate, `@viewer` or x@maintainer."
    comment = add_comment(ticket=ticket, actor=teammate, body=body)
    assert told() == ["owner@example.com"]
    assert owner.notifications.get().url == f"/o/acme/tickets/SHOP-1#comment-{comment.pk}"
    for body in ("Never mind", "@owner, and (@viewer)."):
        edit_comment(comment=comment, actor=teammate, body=body)
    add_comment(ticket=ticket, actor=None, body="A model wrote @maintainer")
    assert told() == ["owner@example.com", "viewer@example.com"]

    update_ticket(ticket=ticket, actor=teammate, description="For @maintainer", assignee=maintainer.user)
    update_ticket(ticket=ticket, actor=teammate, description="For @maintainer, soon")
    assert "assigned SHOP-1" in maintainer.notifications.get().text


def test_a_name_that_two_members_share_means_neither(ticket, teammate, acme):
    for email, name in (("ana@example.com", "Ana Lima"), ("ana@example.org", "Ana Roy")):
        MembershipFactory(organization=acme, user__email=email, user__name=name)
    add_comment(ticket=ticket, actor=teammate, body="@ana @AnaRoy")
    assert told() == ["ana@example.org"]


def test_the_page_links_what_exists_and_loads_only_its_own_images(ticket, teammate, outsider, client_as):
    shot, logo = attach(ticket, "my shot.png", picture()), attach(ticket, "logo.svg", SVG)
    rivals = RepositoryFactory(organization=outsider.organization, project__key="RIVAL")
    foreign = attach(create_ticket(repository=rivals, actor=outsider, title="Secret"), "a.png", picture())
    text = (
        f"SHOP-1, SHOP-7, RIVAL-1, `SHOP-1`, UTF-8, @teammate, @outsider {shot.markdown} ![again](my%20shot.png) "
        "![x](logo.svg) ![x](https://example.com/x.png) ![x](//example.com/x.png) ![x](/sign-out) "
        f"{foreign.markdown}"
    )
    update_ticket(ticket=ticket, actor=None, description=text)

    page = client_as(teammate).get(ticket.get_absolute_url()).text
    html = page.partition('id="description"')[2].partition("</div>")[0]

    assert re.findall(r'<img src="([^"]+)"', html) == [shot.get_absolute_url()] * 2
    assert re.findall(r'title="([^"]+)"[^>]*>([^<]+)</a>', html) == [
        ("Fifty ships free", "SHOP-1"),
        ("Teammate's tickets", "@teammate"),
    ]
    assert f'href="{logo.get_absolute_url()}"' in html


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("See https://example.com/a?b=1&c=2.", ["https://example.com/a?b=1&amp;c=2"]),
        ("(https://example.com/A_(b)), **http://example.org**", ["https://example.com/A_(b)", "http://example.org"]),
        ("https://example.com/shop/__init__.py", ["https://example.com/shop/__init__.py"]),
        (
            "[https://example.com](https://example.org) <https://example.net>",
            ["https://example.org", "https://example.net"],
        ),
        ('https://example.com/"onclick="x', ["https://example.com/"]),
        ("`https://example.com` xhttp://example.com javascript://example.com https://. cart.py", []),
    ],
)
def test_an_address_becomes_a_link(text, links):
    assert re.findall(r'<a href="([^"]+)" rel=', render_markdown(text)) == links
