import json
from collections.abc import Sequence
from typing import Any

from django.core.management import BaseCommand, CommandParser

from gitops.management.repositories import find_repository
from gitops.models import Repository
from quad.core.errors import InvalidInput, NotFound
from quad.core.text import storable
from quad.models import Organization
from quality.lessons.metrics.figures import figures_of
from quality.lessons.metrics.months import Month, causes_in, months_of

MAX_MONTHS = 120


def _subjects(label: str) -> list[tuple[Organization, Repository | None]]:
    if "/" in label:
        repository = find_repository(label)
        return [(repository.organization, repository)]
    organizations = Organization.objects.order_by("slug")
    if found := organizations.filter(slug=storable(label)) if label else organizations:
        return [(organization, None) for organization in found]
    if known := ", ".join(organizations.values_list("slug", flat=True)[:10]):
        raise NotFound(f"There is no organization {storable(label)}. Choose one of: {known}.")
    raise NotFound("There is no organization yet. Create one with `quad up` or `quad configure`.")


def _table(months: Sequence[Month]) -> list[str]:
    rows = [{"Month": f"{month.start:%Y-%m}", **figures_of(month)} for month in months]
    widths = {heading: max(len(heading), *(len(row[heading]) for row in rows)) for heading in rows[0]}
    headings = {heading: heading for heading in widths}
    return ["  ".join(row[heading].rjust(width) for heading, width in widths.items()) for row in (headings, *rows)]


class Command(BaseCommand):
    help = "Prints the Quality page's figures by month."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("label", nargs="?", default="", metavar="ORG[/REPO]", help="By default, each organization.")
        parser.add_argument("--months", type=int, default=12, help="How many months to go back.")
        parser.add_argument("--json", action="store_true", dest="as_json")

    def handle(self, *, label: str, months: int, as_json: bool, **_: Any) -> None:
        if not 1 <= months <= MAX_MONTHS:
            raise InvalidInput(f"--months must be from 1 to {MAX_MONTHS}.")
        reports = {label or owner.slug: months_of(owner, repository, months) for owner, repository in _subjects(label)}
        if as_json:
            data = {name: [month.as_data() for month in report] for name, report in reports.items()}
            self.stdout.write(json.dumps(data, indent=2))
            return
        for name, report in reports.items():
            self.stdout.write("\n".join([name, *_table(report)]))
            for month in report:
                if causes := ", ".join(f"{cause} ({count})" for cause, count in causes_in([month])):
                    self.stdout.write(f"Failure causes in {month.start:%Y-%m}: {causes}")
