"""Replaying merged commits."""

from django.utils import timezone

from agents.gateway.models import Operation, ProviderModel, Run
from agents.replay.tasks import trial_job
from quad.models import Job, Role

MIN_ROLE = {
    Role.VIEWER: "agents:replays agents:replay agents:trial",
    Role.MAINTAINER: "agents:start_replay agents:stop_replay agents:resume_replay",
    Role.ADMIN: "agents:route_from_replay",
}


def job_of(repository, state):
    return Job.objects.create(organization=repository.organization, kind=trial_job.name, queue="batch", state=state)


def more_things(*, repository, **_):
    replay = repository.replays.create(wanted=1, model_ids=[], finished_at=timezone.now())
    task = replay.tasks.create(commit="a" * 40, parent="b" * 40, subject="Ship fifty", source="message", tests={})
    for name, usd in (("small", 1), ("large", 2)):
        run = Run.objects.create(job=job_of(repository, "done"))
        Operation.objects.create(organization=repository.organization, run=run, activity="implement", cost_usd=usd)
        trial = task.trials.create(model=ProviderModel.objects.first(), model_name=name, job=run.job, is_solved=True)
    return {"replay_id": replay.pk, "trial_id": trial.pk}


def replay_that_is(state):
    def fields(scene):
        job = job_of(scene.repository, state)
        return {"replay_id": scene.repository.replays.create(wanted=1, model_ids=[], job=job).pk}

    return fields


REQUESTS = {
    "agents:start_replay": lambda scene: {"models": ProviderModel.objects.first().pk, "count": 1, "cap_usd": 1},
    "agents:stop_replay": replay_that_is("queued"),
    "agents:resume_replay": replay_that_is("cancelled"),
}
