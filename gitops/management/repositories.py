from gitops.models import Repository
from quad.core.errors import NotFound


def find_repository(label: str) -> Repository:
    """By ORG/REPO, as the command line names it."""
    repositories = Repository.objects.select_related("organization")
    slug, _, name = label.encode(errors="replace").decode().partition("/")
    if repository := repositories.filter(organization__slug=slug, name=name).first():
        return repository
    known = ", ".join(label_of(each) for each in repositories[:10])
    advice = f"Write it as ORG/REPO, one of: {known}." if known else "Connect one first, with `quad configure`."
    raise NotFound(f"There is no repository {label}. {advice}")


def label_of(repository: Repository) -> str:
    return f"{repository.organization.slug}/{repository.name}"
