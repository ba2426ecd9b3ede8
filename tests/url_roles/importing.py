from quad.models import Role
from tickets.importing.services import upload_file

LEAST_ROLE = {
    Role.DEVELOPER: "tickets:import tickets:upload",
    Role.MAINTAINER: "tickets:follow_issues tickets:unfollow_issues",
}


def more_things(*, repository, member, **_):
    upload = upload_file(repository=repository, name="tickets.csv", content=b"Title\nOne\n", actor=member)
    return {"upload_id": upload.pk}
