from quad.models import Role
from tests.url_roles.forges import on_a_forge
from tickets.importing.services import upload_file

MIN_ROLE = {
    Role.VIEWER: "open_notification choose_email",
    Role.DEVELOPER: "tickets:import tickets:upload",
    Role.MAINTAINER: "tickets:follow_issues tickets:unfollow_issues",
}


def more_things(*, repository, member, **_):
    upload = upload_file(repository=repository, name="tickets.csv", content=b"Title\nOne\n", actor=member)
    notification = member.notifications.create(text="Fifty is ready", url="/o/acme/")
    return {"upload_id": upload.pk, "notification_id": notification.pk}


def own_notification(scene):
    return {"notification_id": scene.member.notifications.create(text="Fifty is ready", url="/o/acme/").pk}


REQUESTS = {"open_notification": own_notification, "tickets:follow_issues": on_a_forge()}
