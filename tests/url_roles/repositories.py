from django.utils import timezone

from quad.models import Role

MIN_ROLE = {Role.MAINTAINER: "gitops:archive gitops:restore gitops:delete"}


def archived(scene):
    name = scene.connect({"README.md": "# Spare\n"}).name
    scene.repository.organization.repositories.filter(name=name).update(archived_at=timezone.now())
    return {"repository": name, "name": name}


REQUESTS = {"gitops:restore": archived, "gitops:delete": archived}
