"""Steering the agent, and its search for a test set-up."""

from agents.loop.models import Step
from agents.pipelines.recipes.tasks import find_recipe
from quad.models import Job, Role
from tests.url_roles.tickets import job_that_is

MIN_ROLE = {
    Role.VIEWER: "agents:job_work agents:recipe",
    Role.DEVELOPER: "agents:job_message agents:job_stop agents:edit_work",
    Role.MAINTAINER: "agents:find_recipe agents:save_recipe",
}


def work(scene):
    return {"job_id": Step.objects.exclude(tree="").last().run.job_id}


def found_recipe(scene):
    result = {"recipe": {"folder": "", "test_command": "true"}}
    place = {"organization": scene.repository.organization, "subject": scene.repository.job_subject}
    return {"job_id": Job.objects.create(kind=find_recipe.name, state="done", result=result, **place).pk}


REQUESTS = {
    "agents:job_message": lambda scene: job_that_is("queued")(scene) | {"message": "Mind the tax."},
    "agents:job_stop": job_that_is("queued"),
    "agents:edit_work": work,
    "agents:save_recipe": found_recipe,
}
