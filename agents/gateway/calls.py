"""The one way to a model: permit, route, redact, reserve, call, settle, record."""

from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings
from django.urls import reverse

from agents.gateway.activities import PROFILES, Activity, Tier
from agents.gateway.attempts import Call, StreamRelay, report
from agents.gateway.billing.prices import dollars
from agents.gateway.billing.reservations import settle_abandoned
from agents.gateway.billing.subtotals import total
from agents.gateway.classifier import classify
from agents.gateway.fallback import first_reply
from agents.gateway.models import Operation, Run, Transcript
from agents.gateway.outgoing import OutgoingPrompt
from agents.gateway.privacy import known_secrets
from agents.gateway.prompt import Prompt
from agents.gateway.recordings import recorded_reply
from agents.gateway.replies import Reply, discard, reuse_cached, store_reply, stored_reply
from agents.gateway.routing import Candidate, Route, permit, plan_route
from agents.gateway.thinking import ran_out_while_thinking
from gitops.git.trees import Tree
from gitops.models import Repository
from indexing.languages.tokens import count_tokens
from quad.core.errors import Conflict
from quad.core.links import Link
from quad.jobs.running import RunningJob
from quad.models import Role
from quad.security.masking import mask
from tickets.models import Ticket

__all__ = ["Reply", "ask", "discard", "run_for"]


def run_for(job: RunningJob, *, repository: Repository | None = None, ticket: Ticket | None = None) -> Run:
    repository = repository or (ticket.repository if ticket else None)
    if repository:
        repository.require_active()
    return Run.objects.get_or_create(job=job.row, defaults={"repository": repository, "ticket": ticket})[0]


def ask(
    job: RunningJob,
    run: Run,
    step: str,
    activity: Activity,
    prompt: Prompt,
    *,
    request: str = "",
    tier: Tier | None = None,
    escalate: int = 0,
    stream: bool = False,
    max_tokens: int | None = None,
    cache: bool = False,
    trees: Sequence[Tree] = (),
) -> Reply:
    """Return the reply for this step of the run, buying it only if it has not been bought before.

    `request` is the person's own words, `tier` their override, and `escalate` a number of tiers to move up. With
    `cache`, an earlier reply to the same inputs is reused. A cut-off or empty reply is returned, not raised.
    The secrets in `trees`, like those on the repository's own branch, are masked wherever the prompt has them.
    """
    activity = Activity(activity)
    if stream and job.row.attempt > 1:
        job.restart_stream()
    if reply := stored_reply(run, step):
        return _replayed(job, reply, stream)

    if run.repository:
        run.repository.require_active()
    member = job.actor if job.row.started_by_id else None
    outgoing = OutgoingPrompt.of(prompt, run.repository, known_secrets(run.repository, *trees))
    most = max_tokens or PROFILES[activity].max_tokens
    call = Call(job, run, step, member, activity, Tier.MEDIUM, most, prompt.baseline_tokens, stream)
    if (recording := recorded_reply(run, activity, step)) is not None:
        permit(job.organization, member, activity)
        return _replayed(job, _log_recording(call, outgoing, recording, request), stream)

    route = plan_route(
        job.organization,
        member,
        activity,
        request=request,
        ticket=run.ticket,
        override=tier,
        escalate=escalate,
        only=run.model,
        has_images=bool(outgoing.image_ids),
    )
    route, outgoing = _confine(route, outgoing, run.repository)
    first = route.candidates[0].model
    shows_images = bool(outgoing.image_ids) and first.sees_images
    cache_key = outgoing.digest(job.organization.pk, activity, first.pk, shows_images) if cache else ""
    if cache_key and (reply := _from_cache(call, cache_key)):
        return _replayed(job, reply, stream)

    if job.row.attempt > 1:
        settle_abandoned(run.operations.all())
    _pause_if_costly(job, run, step)
    call = replace(call, tier=route.tier, cache_key=cache_key, top_tier_model=route.top_tier_model)
    return first_reply(replace(call, thinks_less=ran_out_while_thinking(run)), route, outgoing)


def _replayed(job: RunningJob, reply: Reply, stream: bool) -> Reply:
    if stream:
        StreamRelay(job).finish(reply.text)
    return reply


def _log_recording(call: Call, outgoing: OutgoingPrompt, text: str, request: str) -> Reply:
    operation = replace(call, tier=classify(call.activity, request)[0]).operation(
        routing_reason="The sample project's tickets have recorded replies",
        provider_name="Sample project",
        model_name="recorded reply",
        state=Operation.State.DONE,
        is_recorded=True,
        input_tokens=sum(piece.tokens for piece in outgoing.pieces),
        output_tokens=count_tokens(text),
    )
    reply = Reply(text, operation)
    with call.job.writing():
        operation.save()
        Transcript.objects.create(operation=operation, reply=mask(text), **outgoing.as_transcript())
        store_reply(call.run, call.step, reply)
        report(call.job, operation, f"{call.activity.label}: played a recorded reply, with no model call")
    return reply


def _from_cache(call: Call, cache_key: str) -> Reply | None:
    with call.job.writing():
        if reply := reuse_cached(call.run, call.step, cache_key, call.member):
            report(
                call.job, reply.operation, f"{call.activity.label}: nothing has changed, so the last reply is reused"
            )
    return reply


def _confine(route: Route, outgoing: OutgoingPrompt, repository: Repository | None) -> tuple[Route, OutgoingPrompt]:
    """Keep a prompt with local-only files to local providers or, with none, keep those files out of it."""
    if repository is None or not outgoing.local_only_paths:
        return route, outgoing
    local = [
        Candidate(candidate.model, f"{candidate.reason}; {outgoing.local_only_paths[0]} is for local providers only")
        for candidate in route.candidates
        if candidate.model.provider.is_local
    ]
    if local:
        permitted = [model for model in route.permitted if model.provider.is_local]
        return replace(route, candidates=local, permitted=permitted), outgoing
    outgoing = outgoing.without(lambda piece: piece.part.is_optional and bool(piece.local_only_paths), "local only")
    if outgoing.local_only_paths:
        page = reverse("gitops:settings", args=[repository.organization.slug, repository.name])
        raise Conflict(
            f"This needs {outgoing.local_only_paths[0]}, which may go to local providers only, and there is none. "
            "Ask the operator to add one, or a maintainer to change the repository's path rules.",
            code="no_local_provider",
            link=Link(text="Change the path rules", url=f"{page}#id_local_only", need=Role.MAINTAINER),
        )
    return route, outgoing


def _pause_if_costly(job: RunningJob, run: Run, step: str) -> None:
    """Ask again each time that the job has spent the limit once more."""
    spent, limit = total(run.operations.all()), settings.MAX_JOB_COST_USD
    if spent and spent >= limit:
        job.ask(
            f"cost-{spent // limit if limit else step}",
            f"This job has cost {dollars(spent)}, and the limit for one job is {dollars(limit)} "
            "(QUAD_MAX_JOB_COST_USD). Continue?",
        )
