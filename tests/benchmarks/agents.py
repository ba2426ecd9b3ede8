"""QUAD beside mini-swe-agent, on merged commits, with one model behind an OpenAI-compatible address.

    .venv/bin/uv pip install --target /tmp/mini --no-deps mini-swe-agent==2.4.6 platformdirs tenacity
    PYTHONPATH=/tmp/mini MODEL_URL=URL MODEL=NAME RESULTS=FOLDER REPOSITORIES="FOLDER[:SHA,SHA] ..." \\
        bin/quad test -n0 -s tests/benchmarks/agents.py

With no SHA, the latest COMMITS usable ones are taken. The model rewords each, and both tools get that text. RESULTS
keeps the tasks, figures and transcripts, and only what it lacks is run. HALF=0 or 1 takes every other task, JOBS is how
many conversations run at once, and MODEL_KEY is the key.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.db import connection
from django.forms import model_to_dict

from agents.gateway.calls import run_for
from agents.gateway.providers import save_provider
from agents.replay import trials
from agents.replay.commits import diff_between, find_tasks, past_base, resolved
from agents.replay.models import Task
from agents.runs.context import RunContext
from gitops.changes.services import files_between
from gitops.repositories.services import sync_repository
from indexing.store.services import update_index
from quad.jobs.running import RunningJob
from quad.models import Job
from quality.evidence.services import evidence_for_trees
from quality.gates import checks
from tests.benchmarks import mini_swe_agent
from tests.benchmarks.metering import Meter
from tests.support.factories import RepositoryFactory
from tests.support.models import CODER
from tests.support.remotes import git

RESULTS = Path(os.environ["RESULTS"])
TOOLS = ("quad", "mini")


def job_of(member):
    place = {"organization": member.organization, "started_by": member.user}
    return RunningJob(Job.objects.create(kind="benchmark", queue="batch", state="running", **place))


def run_through(meter, job, repository):
    fields = {"kind": "openai_compatible", "base_url": meter.url, "timeout_s": 3600, "by_operator": True}
    provider = save_provider(repository.organization, name=str(job.id), models=[CODER], **fields)
    provider.offered_models.update(tool_calls=True)
    run = run_for(job, repository=repository)
    run.model = provider.offered_models.get()
    return run


def tasks_in(argument, member):
    folder, _, named = argument.partition(":")
    name, branch = Path(folder).stem, git(folder, "symbolic-ref", "--short", "HEAD").decode().strip()
    url, file = str(Path(folder).resolve()), RESULTS / f"{name}.tasks"
    repository = RepositoryFactory(organization=member.organization, name=name, url=url, branch=branch)
    sync_repository(repository)
    update_index(repository)
    commits = resolved(repository, named.split(",")) if named else []
    wanted = len(commits) or int(os.environ.get("COMMITS", "5"))
    replay = repository.replays.create(wanted=wanted, named_commits=commits, model_ids=[], rewords=True)
    if file.exists():
        Task.objects.bulk_create(Task(replay=replay, **row) for row in json.loads(file.read_text()))
    else:
        with Meter() as meter:
            find_tasks(job := job_of(member), run_through(meter, job, repository), replay)
        print(name, *(f"{commit[:10]} {why}" for commit, why in replay.passed_over.items()), sep="\n  ")
        file.write_text(json.dumps([model_to_dict(one, exclude=["id", "replay"]) for one in replay.tasks.all()]))
    return list(replay.tasks.all())


def by_quad(meter, job, base, task):
    run = run_through(meter, job, base.repository)
    draft = trials.solve(RunContext(job, run, base, task.text), task)
    evidence = evidence_for_trees(base.repository, base.tree().sha, draft.tree.sha)
    given = checks.GateInput(base, files_between(base.tree(), draft.tree), draft.trail, None)
    reports = [gate(given) for gate in (checks.signal, checks.drift, checks.permissions)]
    flags = [reason for report in reports if report.needs_attention for reason in report.reasons]
    alterations = [row["text"] for row in evidence.alterations]
    return draft.tree, {"verdict": evidence.verdict, "reason": evidence.reason, "altered": alterations, "flags": flags}


def file_for(tool, task):
    return RESULTS / f"{task.replay.repository.name}-{task.commit[:10]}-{tool}.json"


def attempt(tool, task, member):
    job, base = job_of(member), past_base(task.replay.repository, task.parent)
    with Meter() as meter, job.resources:
        if tool == "quad":
            tree, more = by_quad(meter, job, base, task)
        else:
            tree, more = mini_swe_agent.solve(job, base, task.text, meter.url), {}
        failing = trials.failing_tests(job, task, tree)
    file = file_for(tool, task)
    file.with_suffix(".txt").write_text(f"{meter.transcript}\n{diff_between(base.tree(), tree, base.repository)}")
    file.write_text(json.dumps({"solved": not failing, **meter.figures, **more, "failing": failing[:10]}))


def at_once(work, rows):
    def on_own_connection(row):
        try:
            return work(*row)
        finally:
            connection.close()

    with ThreadPoolExecutor(int(os.environ.get("JOBS", "1"))) as pool:
        return [future.result() for future in [pool.submit(on_own_connection, row) for row in rows]]


@pytest.mark.django_db(transaction=True)
def test_beside_mini_swe_agent(owner, settings):
    settings.CACHE_FOLDER = RESULTS / "cache"
    settings.CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
    owner.organization.created_at = datetime(2026, 1, 1, tzinfo=UTC)  # Part of the key of what is installed there.
    owner.organization.save()
    found = at_once(tasks_in, [(argument, owner) for argument in os.environ["REPOSITORIES"].split()])
    tasks, half = [task for own in found for task in own], os.environ.get("HALF")
    tasks = tasks[int(half) :: 2] if half else tasks

    at_once(attempt, [(tool, task, owner) for tool in TOOLS for task in tasks if not file_for(tool, task).exists()])

    rows = {tool: [json.loads(file_for(tool, task).read_text()) for task in tasks] for tool in TOOLS}
    sums = {
        tool: {name: sum(row[name] for row in own) for name in ("solved", "calls", "new", "cached", "output", "usd")}
        for tool, own in rows.items()
    }
    print(f"\n{len(tasks)} tasks", *(f"{tool}: {figures}" for tool, figures in sums.items()), sep="\n")
    print(*(f"{row['verdict']} {row['altered']} {row['flags']}" for row in rows["quad"]), sep="\n")
    print(f"Ratio of cost: {sums['quad']['usd'] / sums['mini']['usd']:.2f}")
    assert sums["quad"]["usd"] <= 0.8 * sums["mini"]["usd"]
    assert sums["quad"]["solved"] >= sums["mini"]["solved"]
