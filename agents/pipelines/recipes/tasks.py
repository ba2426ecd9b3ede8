from functools import partial
from typing import Any

from django.db import transaction

from agents.gateway.activities import Activity
from agents.pipelines.recipes.conversation import RecipeConversation, recipe_brief
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.models import Repository
from gitops.repositories.jobs import repository_of
from quad.core.errors import Conflict, UnusableReply
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Role
from quad.security.masking import mask
from quality.runners.detection import detected_in
from quality.shell.shell import has_shell
from quality.suites.models import SuiteSetting
from quality.suites.services import save_suite
from quality.suites.tasks import start_setup_check


@job_kind("agents.find_recipe", Queue.BATCH, need=Role.MAINTAINER, is_steerable=True)
def find_recipe(job: RunningJob) -> dict[str, Any]:
    if not has_shell():
        raise Conflict("A model's commands run only in the sandbox, which is not available here.", code="no_sandbox")
    ctx = RunContext.begin(job, repository_of(job), "Set up the tests")
    conversation = RecipeConversation(ctx, "recipe", Activity.SET_UP, partial(recipe_brief, ctx), ctx.base.tree())
    explanation = mask(conversation.converse()["explanation"])[:1500]
    best = max(reversed(conversation.trials), key=lambda trial: trial["passed"], default=None)
    if not (best and best["passed"]):
        ctx.start_afresh("recipe")
        raise UnusableReply(f"The agent found no set-up with which a test passes. {explanation}".strip())
    return best | {"explanation": explanation}


def start_recipe_search(*, repository: Repository, actor: Membership) -> Job:
    subject, title = repository.job_subject, "Work out the test set-up"
    key = f"recipe {subject}"
    return start_job(find_recipe, by=actor, title=title, subject=subject, unique_key=key, repository_id=repository.pk)


@transaction.atomic
def save_recipe(*, repository: Repository, job: Job, actor: Membership) -> None:
    row, chosen = job.result["recipe"], repository.suite_settings.all()
    setting = chosen.filter(folder=row["folder"]).first() or SuiteSetting(repository=repository)
    detected = [] if chosen else detected_in(Base.head_of(repository).tree())
    save_suite(setting=setting, row=row, keep=[one for one in detected if one.folder != row["folder"]], actor=actor)
    Job.objects.filter(pk=job.pk).update(result=job.result | {"is_saved": True})
    start_setup_check(repository, actor)
