"""Loads the sample project: a real git repository in QUAD_HOME, and its tickets."""

import uuid
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.dispatch import receiver

from agents.gateway.recordings import sample_tickets
from gitops.git.commands import run_git
from gitops.mirrors.mirror import QUAD_IDENTITY
from gitops.models import Repository
from gitops.repositories.branches import unused
from gitops.repositories.services import sync_repository
from quad.core.locks import exclusive
from quad.models import Organization, Project
from quad.runtime.backups import SAMPLES, restored
from tickets.models import Status
from tickets.services import create_ticket

SHOP = Path(__file__).parent / "shop"
HISTORY = {
    "chore: start the project": ["README.md", "requirements.txt", "pytest.ini"],
    "feat: store products and orders": ["migrations", "shop/__init__.py", "shop/database.py"],
    "feat: add the cart, with tax and shipping": ["shop", "tests"],
}


def _create_remote() -> Path:
    folder = settings.HOME.folder / SAMPLES / f"shop-{uuid.uuid4().hex[:8]}.git"
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir()
    run_git(folder, "init", "--quiet", "--bare", "--template=", "--initial-branch=main")
    (folder / "info").mkdir(exist_ok=True)
    (folder / "info" / "exclude").write_text("__pycache__\n")  # Installing QUAD compiles these files too.
    config = {"user.name": QUAD_IDENTITY.name, "user.email": QUAD_IDENTITY.email}
    for message, paths in HISTORY.items():
        for command in (["add", "--", *paths], ["commit", "--quiet", "--message", message]):
            run_git(folder, "-C", str(SHOP), "--work-tree=.", *command, config=config)
    return folder


def load_sample_project(organization: Organization) -> Repository:
    """Safe to repeat."""
    with exclusive(f"sample project of {organization.pk}"):
        if loaded := organization.repositories.filter(is_sample=True).first():
            return loaded
        url = str(_create_remote())
        with transaction.atomic():
            key = unused("SHOP", set(organization.projects.values_list("key", flat=True))).replace("-", "")
            project, _ = Project.objects.get_or_create(organization=organization, key=key)
            name = unused("sample-shop", set(organization.repositories.values_list("name", flat=True)))
            repository = organization.repositories.create(
                project=project, name=name, url=url, operator_approved=True, is_sample=True
            )
            for sample in sample_tickets():
                fields = {field: value for field, value in sample.items() if field not in ("replies", "subtasks")}
                create_ticket(repository=repository, actor=None, status=Status.TODO, **fields)
    sync_repository(repository)
    return repository


@receiver(restored)
def relocate_samples(earlier_home: Path, **_: Any) -> None:
    for repository in Repository.objects.filter(url__startswith=f"{earlier_home / SAMPLES}/"):
        repository.url = str(settings.HOME.folder / SAMPLES / Path(repository.url).name)
        repository.save(update_fields=["url"])
