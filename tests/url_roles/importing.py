from quad.models import Role
from tests.url_roles.forges import on_a_forge
from tickets.importing.exports import read_export
from tickets.importing.files import import_export
from tickets.importing.services import upload_file

MIN_ROLE = {
    Role.VIEWER: "open_notification choose_email agents:issue_trigger",
    Role.DEVELOPER: "tickets:import tickets:upload tickets:undo_import",
    Role.MAINTAINER: "tickets:follow_issues tickets:unfollow_issues agents:save_issue_trigger",
}


def more_things(*, repository, member, **_):
    upload = upload_file(repository=repository, name="tickets.csv", content=b"Title\nOne\n", actor=member)
    notification = member.notifications.create(text="Fifty is ready", url="/o/acme/")
    report = import_export(repository=repository, export=read_export(b"Title\nTwo\n"), name="tickets.csv", actor=member)
    return {"upload_id": upload.pk, "import_id": report["import_id"], "notification_id": notification.pk}


def own_notification(scene):
    return {"notification_id": scene.member.notifications.create(text="Fifty is ready", url="/o/acme/").pk}


REQUESTS = {
    "open_notification": own_notification,
    "tickets:follow_issues": on_a_forge(),
    "agents:save_issue_trigger": {"turn": "off"},
}
