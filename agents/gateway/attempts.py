"""One request to one model: reserve, call, settle, record."""

import time
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any
from urllib.parse import quote

from django.db import transaction

from agents.gateway.activities import PROFILES, Activity, Tier
from agents.gateway.billing.prices import Usage, dollars
from agents.gateway.billing.reservations import BudgetReserved, charge_full_reservation, reserve, settle
from agents.gateway.circuit_breaker import call_slot
from agents.gateway.exchange import Completion, Request
from agents.gateway.failures import CallFailed, Problem
from agents.gateway.kinds import Kind
from agents.gateway.models import Operation, ProviderModel, Run, Transcript
from agents.gateway.outgoing import OutgoingPrompt, token_upper_bound
from agents.gateway.replies import Reply, store_reply
from agents.gateway.routing import Candidate
from indexing.languages.tokens import count_tokens
from quad.core.errors import QuadError
from quad.core.text import storable
from quad.jobs.running import RunningJob
from quad.models import Membership
from quad.security.addresses import require_public_address
from quad.security.masking import StreamMasker, mask

CODE_TEMPERATURE = 0.1
# Reasoning is paid from max_tokens, and can use all of it before the reply begins.
REASONING_TOKENS = 4096
HELD_BUDGET_WAIT_SECONDS = 5
STREAM_EVERY_SECONDS = 0.05


@dataclass(frozen=True)
class Call:
    """All that stays the same from one provider to the next."""

    job: RunningJob
    run: Run
    step: str
    member: Membership | None
    activity: Activity
    tier: Tier
    max_tokens: int
    baseline_tokens: int = 0
    stream: bool = False
    cache_key: str = ""
    top_tier_model: ProviderModel | None = None

    def operation(self, **fields: Any) -> Operation:
        return Operation(
            organization=self.job.organization,
            run=self.run,
            step=self.step,
            attempt=self.job.row.attempt,
            member=self.member,
            ticket=self.run.ticket,
            activity=self.activity,
            tier=self.tier,
            baseline_tokens=self.baseline_tokens,
            **fields,
        )

    def wanted_tokens(self, model: ProviderModel) -> int:
        thinks = model.can_reason and self.activity != Activity.CONNECTION_TEST
        wanted = self.max_tokens + (REASONING_TOKENS if thinks else 0)
        return min(wanted, model.max_output_tokens or wanted)

    def useful_tokens(self, model: ProviderModel) -> int:
        return min(PROFILES[self.activity].useful_tokens, self.max_tokens, self.wanted_tokens(model))


class StreamRelay:
    """Passes a reply to the job's stream, masked, and in pieces large enough to be worth a row each."""

    def __init__(self, job: RunningJob) -> None:
        self._job = job
        self._masker = StreamMasker()
        self._unsent = ""
        self._sent_at = 0.0
        self._fed = 0

    def feed(self, piece: str) -> None:
        self._fed += len(piece)
        self._unsent += self._masker.feed(piece)
        self.tick()

    def tick(self) -> None:
        self._job.checkpoint()
        if self._unsent and time.monotonic() - self._sent_at >= STREAM_EVERY_SECONDS:
            self._job.stream(self._unsent)
            self._unsent, self._sent_at = "", time.monotonic()

    def finish(self, whole: str) -> None:
        if rest := self._unsent + self._masker.feed(whole[self._fed :]) + self._masker.finish():
            self._job.stream(rest)

    def take_back(self) -> None:
        if self._sent_at:
            self._job.restart_stream()


def attempt(call: Call, candidate: Candidate, outgoing: OutgoingPrompt) -> Reply:
    """Raises CallFailed, or OverBudget before any request."""
    model = candidate.model
    api_key = _key_if_allowed(model)
    client = import_module("agents.gateway.client")  # It takes seconds, so only a process that calls a model does it.
    relay = StreamRelay(call.job)
    with call_slot(call.job, model.provider):
        operation, max_tokens = _reserve(call, candidate, outgoing)
        started = time.monotonic()
        try:
            request = _request(call, model, api_key, outgoing, max_tokens)
            completion = client.complete(request, on_text=relay.feed, checkpoint=relay.tick)
        except BaseException as error:
            operation.duration_ms = _milliseconds_since(started)
            _settle_failure(operation, error)
            if isinstance(error, CallFailed):
                relay.take_back()
                report(call.job, operation, f"{operation.provider_name} {error}")
            raise
    operation.duration_ms = _milliseconds_since(started)
    reply = _settle_reply(call, model, operation, outgoing, max_tokens, completion)
    if call.stream:
        relay.finish(reply.text)
    report(call.job, operation, _summary(operation))
    return reply


def report(job: RunningJob, operation: Operation, message: str) -> None:
    job.report(message, url=operation.get_absolute_url())


def _milliseconds_since(started: float) -> int:
    return round(1000 * (time.monotonic() - started))


def _key_if_allowed(model: ProviderModel) -> str:
    try:
        if model.provider.base_url and not model.provider.operator_approved:
            require_public_address(model.provider.base_url)
        return model.provider.api_key.reveal()
    except QuadError as error:
        raise CallFailed(Problem.BARRED, error.message) from None


def _reserve(call: Call, candidate: Candidate, outgoing: OutgoingPrompt) -> tuple[Operation, int]:
    model = candidate.model
    operation = call.operation(
        routing_reason=candidate.reason,
        provider_name=model.provider.name,
        model_name=model.name,
        uses_credits=model.provider.organization_id is None and call.activity != Activity.CONNECTION_TEST,
    )
    useful = call.useful_tokens(model)
    wanted = max(useful, min(call.wanted_tokens(model), model.context_tokens - outgoing.likely_tokens))
    input_tokens = outgoing.token_upper_bound
    patience_ends = time.monotonic() + HELD_BUDGET_WAIT_SECONDS
    while True:
        try:
            with call.job.writing():
                rates = model.rates(input_tokens)
                max_tokens = reserve(operation, rates, input_tokens=input_tokens, wanted=wanted, useful=useful)
                Transcript.objects.create(operation=operation, **outgoing.as_transcript())
                return operation, max_tokens
        except BudgetReserved:
            if time.monotonic() > patience_ends:
                raise
            time.sleep(0.25)


def _request(call: Call, model: ProviderModel, api_key: str, outgoing: OutgoingPrompt, max_tokens: int) -> Request:
    provider, profile = model.provider, PROFILES[call.activity]
    options: dict[str, Any] = {}
    if profile.wants_reasoning and model.can_reason and max_tokens > REASONING_TOKENS:
        options["reasoning_effort"] = "medium"
    if profile.writes_code and model.takes_temperature:
        options["temperature"] = CODE_TEMPERATURE
    if provider.kind == Kind.OLLAMA:  # Its default is as little as 4,096, and it drops the excess without a word.
        options["num_ctx"] = model.context_tokens
    return Request(
        kind=provider.kind,
        address=provider.address,
        api_key=api_key,
        may_be_private=provider.operator_approved,
        model=quote(model.name, safe="") if provider.kind == Kind.GEMINI else model.name,  # It goes in the URL.
        activity=call.activity.value,
        messages=outgoing.messages(mark_cache=provider.kind == Kind.ANTHROPIC),
        max_tokens=max_tokens,
        timeout_s=provider.timeout_s,
        stream=call.stream,
        options=options,
    )


def _settle_failure(operation: Operation, error: BaseException) -> None:
    if isinstance(error, CallFailed):
        operation.state, operation.error = Operation.State.FAILED, f"{operation.provider_name} {error}"
    else:
        operation.state, operation.error = Operation.State.INTERRUPTED, "The job stopped during the call."
    if not isinstance(error, CallFailed) or error.may_be_billed:
        charge_full_reservation(operation)
    settle(operation)


def _settle_reply(
    call: Call,
    model: ProviderModel,
    operation: Operation,
    outgoing: OutgoingPrompt,
    max_tokens: int,
    completion: Completion,
) -> Reply:
    """Outside `job.writing()`: a reply that has been paid for is kept even if the job was cancelled meanwhile."""
    reply = Reply(storable(completion.text), operation)
    usage = completion.usage or _highest_usage(model, outgoing, max_tokens, completion)
    for field, count in asdict(usage).items():
        setattr(operation, field, count)
    rates = model.rates(usage.input_tokens)
    operation.state = Operation.State.CUT_OFF if completion.is_cut_off else Operation.State.DONE
    operation.is_estimated = completion.usage is None
    billed = completion.billed_usd if model.provider.kind == Kind.OPENROUTER else None
    operation.cost_usd = round(billed or rates.cost(usage), 12)
    operation.uncached_cost_usd = rates.cost(usage.without_caching())
    operation.top_tier_cost_usd = (call.top_tier_model or model).rates(usage.input_tokens).cost(usage.without_caching())
    masked = mask(reply.text)
    with transaction.atomic():
        settle(operation)
        Transcript.objects.filter(operation=operation).update(reply=masked)
        if operation.run_id:
            store_reply(call.run, call.step, reply, call.cache_key)
    return reply


def _highest_usage(model: ProviderModel, outgoing: OutgoingPrompt, max_tokens: int, completion: Completion) -> Usage:
    """For a provider that did not say what it counted."""
    if completion.was_stopped or completion.is_cut_off or model.can_reason:
        return Usage(outgoing.token_upper_bound, max_tokens)
    text = storable(completion.text)
    return Usage(outgoing.token_upper_bound, min(max_tokens, token_upper_bound(text, count_tokens(text))))


def _summary(operation: Operation) -> str:
    outcome = "was cut off after" if operation.state == Operation.State.CUT_OFF else "answered in"
    figures = f"{operation.input_tokens:,} tokens in, {operation.output_tokens:,} out, {dollars(operation.cost_usd)}"
    return (
        f"{operation.get_activity_display()}: {operation.model_name} {outcome} {operation.duration_ms / 1000:.1f} s "
        f"({'at most ' if operation.is_estimated else ''}{figures})"
    )
