import json
from collections.abc import Sequence
from typing import Any

from django.core.management import BaseCommand, CommandParser

from agents.gateway.billing.prices import dollars
from agents.replay import choices
from agents.replay.commits import resolved, shortfall
from agents.replay.following import follow
from agents.replay.models import Replay
from agents.replay.results import Row, Score, best_cascade, rows_of, scores_of
from agents.replay.tasks import resume_replay, start_replay
from gitops.management.repositories import find_repository
from gitops.models import Repository
from gitops.repositories.services import sync_repository
from quad.core.absolute_urls import absolute_url
from quad.core.errors import Conflict, InvalidInput
from quad.models import Membership, Role
from quad.runtime.progress import console

USUAL_COUNT = 10


def _first_admin(repository: Repository) -> Membership:
    if admin := repository.organization.memberships.filter(role=Role.ADMIN).order_by("pk").first():
        return admin
    raise Conflict(f"{repository.organization} has no admin, in whose name a replay could run. Add one first.")


def _line(score: Score) -> str:
    low, high = score.interval
    each = "" if score.usd_per_solved is None else f", {dollars(score.usd_per_solved)} for each solved"
    return (
        f"{score.label}: solved {score.solved} of {score.count} ({low} to {high}%) for {dollars(score.cost_usd)}{each}"
    )


def _report(rows: Sequence[Row]) -> list[str]:
    lines, scores = [], scores_of(rows)
    for score in scores:
        lines.append(f"{_line(score)}; {score.seconds} s a commit; the verdict agreed on {score.agreed}")
        for row in score.rows:
            outcome, verdict = "solved" if row.trial.is_solved else "not solved", row.trial.verdict or "no change"
            lines.append(f"  {outcome:10}  {verdict:13}  {dollars(row.cost_usd):>8}  {row.trial.task}"[:120])
    return lines + [f"Estimated for {_line(cascade)}" for cascade in [best_cascade(scores)] if cascade]


class Command(BaseCommand):
    help = "Has models redo merged commits, and judges them by those commits' tests. Nothing is pushed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("label", metavar="ORG/REPO")
        parser.add_argument("--last", type=int, metavar="N", help="The latest N usable commits.")
        parser.add_argument("--commit", action="append", default=[], metavar="SHA", help="May be repeated.")
        parser.add_argument("--model", action="append", default=[], metavar="NAME", help="May be repeated.")
        parser.add_argument("--reword", action="store_true", help="Have a model reword each task.")
        parser.add_argument("--afresh", action="store_true", help="Do not go on with a replay that has stopped.")
        parser.add_argument("--json", action="store_true", dest="as_json")

    def handle(
        self, *, label: str, last: int | None, commit: list[str], model: list[str], reword: bool, **options: Any
    ) -> None:
        repository = find_repository(label)
        actor = _first_admin(repository)
        models = choices.models_named(actor, model)
        if last is not None and commit:
            raise InvalidInput("Give either --last or --commit.")
        if last is None and not commit:
            usd = dollars(choices.quote(repository, actor, models, USUAL_COUNT, rewords=reword).usd)
            raise InvalidInput(
                f"Give --last N or --commit SHA to go ahead. {USUAL_COUNT} commits would cost about {usd}."
            )
        sync_repository(repository)
        commits, ids = resolved(repository, commit), sorted(one.pk for one in models)
        same = {"wanted": len(commits) or last, "named_commits": commits, "model_ids": ids, "rewords": reword}
        replay = repository.replays.filter(finished_at=None, cap=None, **same).first()
        if replay is None or options["afresh"]:
            replay = start_replay(
                repository=repository, actor=actor, models=models, count=last or 0, commits=commits, rewords=reword
            )
        elif not replay.is_running:
            resume_replay(replay=replay, actor=actor)
        follow(replay, actor, console.print)
        self._print(replay, as_json=options["as_json"])

    def _print(self, replay: Replay, *, as_json: bool) -> None:
        rows = rows_of(replay)
        data = {"results": [row.as_data() for row in rows]}
        self.stdout.write(json.dumps(data, indent=2) if as_json else "\n".join(_report(rows)))
        if not replay.finished_at:
            reason = ((replay.job and replay.job.error) or {}).get("message", "It was cancelled.")
            raise Conflict(
                f"The replay has stopped, and the same command goes on from here (or add --afresh). {reason}"
            )
        if (message := shortfall(replay)) and not rows:
            raise Conflict(message)
        console.print(f"{message} See {absolute_url(replay.get_absolute_url())}".strip())
