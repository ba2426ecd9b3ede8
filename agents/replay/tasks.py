"""A replay's jobs. Each starts the next, so that a replay holds one worker and can stop anywhere."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.gateway.activities import Activity
from agents.gateway.calls import run_for
from agents.gateway.models import Cap, ProviderModel, Run
from agents.gateway.routing import plan_route
from agents.replay.commits import find_tasks, shortfall
from agents.replay.models import Replay, Trial
from agents.replay.trials import run_trial
from gitops.models import Repository
from gitops.repositories.services import sync_repository
from quad.core.errors import Conflict, InvalidInput, NotFound
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import resume_job, start_job
from quad.models import Membership, Role
from quad.notifications.services import notify

MAX_COMMITS = 100


def _replay_of(job: RunningJob) -> Replay:
    replays = Replay.objects.select_related("repository__organization")
    if replay := replays.filter(pk=job.arguments["replay_id"]).first():
        return replay
    raise NotFound("The repository has been deleted.")


def _run(job: RunningJob, replay: Replay, model: ProviderModel | None) -> Run:
    run = run_for(job, repository=replay.repository)
    run.model, run.cap_id = model, replay.cap_id
    with job.writing():
        run.save(update_fields=["model", "cap"])
    return run


def _start_next(job: RunningJob, replay: Replay) -> None:
    """A job that runs again after this finds that the replay has moved on."""
    with job.writing():
        if not Replay.objects.filter(pk=replay.pk, job=job.row, finished_at=None).exists():
            return
        if trial := replay.trials.filter(is_solved=None).exclude(model=None).first():
            title, subject = f"Replay {trial.task} with {trial.model_name}", replay.job_subject
            replay.job = trial.job = start_job(
                trial_job, by=job.actor, title=title, subject=subject, replay_id=replay.pk, trial_id=trial.pk
            )
            trial.save(update_fields=["job"])
        else:
            replay.finished_at = timezone.now()
            notify([job.actor], f"{replay} has finished", replay.get_absolute_url())
        replay.save(update_fields=["job", "finished_at"])


@job_kind("agents.replay_search", Queue.BATCH, need=Role.MAINTAINER)
def search_job(job: RunningJob) -> dict[str, Any]:
    replay = _replay_of(job)
    if not replay.trials.exists():
        job.report(f"Looking through the history of {replay.repository.name}")
        sync_repository(replay.repository)
        find_tasks(job, _run(job, replay, None), replay)
        models = ProviderModel.objects.filter(pk__in=replay.model_ids).select_related("provider")
        with job.writing():
            Trial.objects.bulk_create(  # Oldest first, so that each checkout's history builds on the last one's.
                Trial(task=task, model=model, model_name=model.name, provider_name=model.provider.name)
                for task in replay.tasks.reverse()
                for model in models
            )
    _start_next(job, replay)
    return {"shortfall": shortfall(replay)}


@job_kind("agents.replay_trial", Queue.BATCH, need=Role.MAINTAINER)
def trial_job(job: RunningJob) -> dict[str, Any]:
    replay = _replay_of(job)
    trial = replay.trials.get(pk=job.arguments["trial_id"])
    if trial.is_solved is None and trial.model:
        run_trial(job, _run(job, replay, trial.model), trial)
    _start_next(job, replay)
    return {"url": trial.get_absolute_url()}


@transaction.atomic
def start_replay(
    *,
    repository: Repository,
    actor: Membership,
    models: Sequence[ProviderModel],
    count: int = 0,
    commits: Sequence[str] = (),
    rewords: bool = False,
    cap_usd: Decimal | None = None,
) -> Replay:
    """Give either `count`, or `commits` in full."""
    repository.require_active()
    if not 1 <= (wanted := len(commits) or count) <= MAX_COMMITS:
        raise InvalidInput(f"A replay takes from 1 to {MAX_COMMITS} commits.")
    for model in models:
        plan_route(actor.organization, actor, Activity.IMPLEMENT, only=model)
    Repository.objects.select_for_update(no_key=True).get(pk=repository.pk)
    if running := next((one for one in repository.replays.filter(finished_at=None) if one.is_running), None):
        raise Conflict(f"{running} is still running. Wait for it, or stop it on its page.", code="replay_running")
    replay = repository.replays.create(
        created_by=actor.user,
        wanted=wanted,
        named_commits=list(commits),
        model_ids=sorted({model.pk for model in models}),
        rewords=rewords,
        cap=None if cap_usd is None else Cap.objects.create(usd=cap_usd),
    )
    title = f"Find commits of {repository.name} to replay"
    replay.job = start_job(search_job, by=actor, title=title, subject=replay.job_subject, replay_id=replay.pk)
    replay.save(update_fields=["job"])
    return replay


@transaction.atomic
def resume_replay(*, replay: Replay, actor: Membership, cap_usd: Decimal | None = None) -> Job:
    if replay.finished_at or replay.job is None:
        raise Conflict(f"{replay} has finished. Start another.")
    job = resume_job(job=replay.job, actor=actor)
    if cap_usd is not None:
        Cap.objects.filter(pk=replay.cap_id or 0).update(usd=cap_usd)
    return job
