from collections.abc import Collection

from quad.core.markdown import mentions_in
from quad.models import Membership, User
from quad.notifications.services import notify
from tickets.models import Ticket
from tickets.selectors.references import people_by_mention


def notify_mentioned(
    *, ticket: Ticket, actor: Membership | None, text: str, url: str, earlier: str = "", besides: Collection[User] = ()
) -> None:
    """Each member hears once of the text at `url`, however often it is edited. What QUAD writes notifies nobody."""
    if actor is None or not (names := mentions_in(text)):
        return
    members = {member.user: member for member in ticket.organization.memberships.select_related("user")}
    people = people_by_mention(list(members))
    known = {actor.user, *besides, *(people.get(name) for name in mentions_in(earlier))}
    mentioned = [members[person] for person in {people[name] for name in names & people.keys()} - known]
    untold = [member for member in mentioned if not member.notifications.filter(url=url).exists()]
    notify(untold, f"{actor} mentioned you in {ticket.key}: {ticket.title}", url)
