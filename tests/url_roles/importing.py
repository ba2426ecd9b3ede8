from quad.models import Role
from tickets.importing.services import upload_file

LEAST_ROLE = {
    Role.VIEWER: "open_notification choose_email",
    Role.DEVELOPER: "tickets:import tickets:upload",
    Role.MAINTAINER: "tickets:follow_issues tickets:unfollow_issues",
}


def more_things(*, repository, member, **_):
    upload = upload_file(repository=repository, name="tickets.csv", content=b"Title\nOne\n", actor=member)
    notification = member.notifications.create(text="Fifty is ready", url="/o/acme/")
    return {"upload_id": upload.pk, "notification_id": notification.pk}
