"""One request to one model: reserve, call, settle, record."""

import time
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from typing import Any
from urllib.parse import quote

from django.db import transaction

from agents.gateway.activities import PROFILES, Activity, Effort, Tier
from agents.gateway.billing.prices import Usage, dollars
from agents.gateway.billing.reservations import BudgetReserved, reserve, settle
from agents.gateway.circuit_breaker import call_slot
from agents.gateway.exchange import Completion, Request
from agents.gateway.failures import CallFailed, Problem
from agents.gateway.kinds import Kind
from agents.gateway.models import Operation, ProviderModel, Run, Transcript
from agents.gateway.outgoing import OutgoingPrompt
from agents.gateway.replies import Reply, store_reply
from agents.gateway.routing import Candidate
from agents.gateway.streams import Received
from agents.gateway.thinking import headroom, reasoning_effort
from agents.gateway.wire import messages_for
from indexing.languages.tokens import count_tokens
from quad.core.errors import QuadError
from quad.core.text import storable
from quad.jobs.running import RunningJob
from quad.models import Membership
from quad.security.addresses import require_public_address
from quad.security.masking import StreamMasker, mask

CODE_TEMPERATURE = 0.1
HELD_BUDGET_WAIT_SECONDS = 5
STREAM_EVERY_SECONDS = 0.05
ESTIMATE_EVERY_SECONDS = 3
UNSEEN_TOKENS_PER_SECOND = 60  # A usual pace, for thinking that a provider does not show.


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
    thinks_less: bool = False  # The last reply was all thinking, so this one has less effort and more room.

    def operation(self, **fields: Any) -> Operation:
        return Operation(
            organization=self.job.organization,
            run=self.run,
            step=self.step,
            attempt=self.job.row.attempt,
            member=self.member,
            user_id=self.member.user_id if self.member else None,
            ticket=self.run.ticket,
            ticket_key=self.run.ticket.key if self.run.ticket else "",
            activity=self.activity,
            tier=self.tier,
            baseline_tokens=self.baseline_tokens,
            **fields,
        )

    def wanted_tokens(self, model: ProviderModel) -> int:
        wanted = self.max_tokens + headroom(model, PROFILES[self.activity].effort) * (1 + self.thinks_less)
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


class _Meter:
    """What a call has used so far, for when its provider never says."""

    def __init__(self, model: ProviderModel, operation: Operation, outgoing: OutgoingPrompt, max_tokens: int) -> None:
        self.model, self.operation, self.outgoing, self.max_tokens = model, operation, outgoing, max_tokens
        self.received = Received()
        self.started, self._stored_at = time.monotonic(), 0.0

    def estimate(self) -> Usage:
        """A fifth more than tiktoken counts, since other vendors split words finer."""
        received = self.received
        thinking, reply = (
            count_tokens(storable("".join(pieces))) * 6 // 5
            for pieces in (received.thinking, [*received.text, *received.arguments])
        )
        if self.model.can_reason and not thinking:
            thinking = max(round((time.monotonic() - self.started) * UNSEEN_TOKENS_PER_SECOND) - reply, 0)
        input_tokens = min(self.outgoing.likely_tokens, self.outgoing.token_upper_bound)
        output_tokens = min(thinking + reply, self.max_tokens)
        return Usage(input_tokens, output_tokens, reasoning_tokens=min(thinking, output_tokens))

    def store(self) -> None:
        """Now and then, so that a call whose worker dies can be charged for what it had used."""
        if time.monotonic() - self._stored_at > ESTIMATE_EVERY_SECONDS:
            usage, self._stored_at = self.estimate(), time.monotonic()
            running = Operation.objects.filter(pk=self.operation.pk, state=Operation.State.RUNNING)
            running.update(**asdict(usage), uncached_cost_usd=self.model.rates(usage.input_tokens).cost(usage))


def attempt(call: Call, candidate: Candidate, outgoing: OutgoingPrompt) -> Reply:
    """Raises CallFailed, or OverBudget before any request."""
    model = candidate.model
    api_key = _key_if_allowed(model)
    client = import_module("agents.gateway.client")  # It takes seconds, so only a process that calls a model does it.
    relay = StreamRelay(call.job)

    def tick() -> None:
        meter.store()
        relay.tick()

    with call_slot(call.job, model.provider):
        operation, max_tokens = _reserve(call, candidate, outgoing)
        meter = _Meter(model, operation, outgoing, max_tokens)
        try:
            meter.store()
            request = _request(call, model, api_key, outgoing, max_tokens)
            on_text = relay.feed if call.stream else lambda _: None
            completion = client.complete(request, meter.received, on_text=on_text, checkpoint=tick)
        except BaseException as error:
            _settle_failure(call, meter, error)
            if isinstance(error, CallFailed):
                relay.take_back()
            raise
    if completion.is_refused:
        _settle_failure(call, meter, failure := CallFailed(Problem.DECLINED, may_be_billed=True), completion)
        relay.take_back()
        raise failure
    reply = _settle_reply(call, meter, completion)
    if call.stream:
        relay.finish(reply.text)
    report(call.job, operation, _summary(operation))
    return reply


def report(job: RunningJob, operation: Operation, message: str) -> None:
    job.report(message, url=operation.get_absolute_url())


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
    if effort := reasoning_effort(model, Effort.NONE if call.thinks_less else profile.effort):
        options["reasoning_effort"] = str(effort)
    # Models that think are tuned for their default, and some loop below it.
    if profile.writes_code and model.takes_temperature and not model.can_reason:
        options["temperature"] = CODE_TEMPERATURE
    if outgoing.prompt.tools and model.has_tool_calls:
        options["tools"] = [tool.as_function() for tool in outgoing.prompt.tools]
    if provider.kind == Kind.OLLAMA:  # Its default is as little as 4,096, and it drops the excess without a word.
        options |= {"num_ctx": model.context_tokens, "extra_body": {"truncate": False}}
    return Request(
        kind=provider.kind,
        address=provider.address,
        api_key=api_key,
        may_be_private=provider.operator_approved,
        model=quote(model.name, safe="") if provider.kind == Kind.GEMINI else model.name,  # It goes in the URL.
        activity=call.activity.value,
        messages=messages_for(outgoing, model),
        max_tokens=max_tokens,
        timeout_s=provider.timeout_s,
        options=options,
    )


def _price(call: Call, meter: _Meter, completion: Completion | None) -> None:
    model, operation, estimate = meter.model, meter.operation, meter.estimate()
    usage = (completion and completion.usage) or estimate
    if meter.received.thinking and not usage.reasoning_tokens:  # Not every provider counts it apart.
        usage = replace(usage, reasoning_tokens=min(estimate.reasoning_tokens, usage.output_tokens))
    for field, count in asdict(usage).items():
        setattr(operation, field, count)
    rates = model.rates(usage.input_tokens)
    billed = completion.billed_usd if completion else None
    operation.is_estimated = not (completion and completion.usage)
    operation.cost_usd = round(billed or rates.cost(usage), 12)
    operation.uncached_cost_usd = rates.cost(usage.without_caching())
    operation.top_tier_cost_usd = (call.top_tier_model or model).rates(usage.input_tokens).cost(usage.without_caching())


def _settle_failure(call: Call, meter: _Meter, error: BaseException, completion: Completion | None = None) -> None:
    operation = meter.operation
    operation.duration_ms = round(1000 * (time.monotonic() - meter.started))
    if isinstance(error, CallFailed):
        operation.state, operation.error = Operation.State.FAILED, f"{operation.provider_name} {error}"
    else:
        operation.state, operation.error = Operation.State.INTERRUPTED, "The job stopped during the call."
    if not isinstance(error, CallFailed) or error.may_be_billed:
        _price(call, meter, completion)
    settle(operation)
    if isinstance(error, CallFailed):
        report(call.job, operation, operation.error)


def _settle_reply(call: Call, meter: _Meter, completion: Completion) -> Reply:
    """Outside `job.writing()`: a reply that has been paid for is kept even if the job was cancelled meanwhile."""
    model, operation = meter.model, meter.operation
    reply = Reply(storable(completion.text), operation, completion.calls, completion.thinking, model.identity)
    operation.duration_ms = round(1000 * (time.monotonic() - meter.started))
    operation.state = Operation.State.CUT_OFF if completion.is_cut_off else Operation.State.DONE
    _price(call, meter, completion)
    logged = "\n".join(filter(None, [reply.text, *(f"{one.name} {one.arguments}" for one in reply.calls)]))
    masked = storable(mask(logged))
    with transaction.atomic():
        settle(operation)
        Transcript.objects.filter(operation=operation).update(reply=masked)
        if operation.run_id:
            store_reply(call.run, call.step, reply, call.cache_key)
    if operation.reasoning_tokens and not model.can_reason:  # From now on it is given room for that.
        ProviderModel.objects.filter(pk=model.pk).update(can_reason=True)
    return reply


def _summary(operation: Operation) -> str:
    outcome = "was cut off after" if operation.state == Operation.State.CUT_OFF else "answered in"
    figures = f"{operation.input_tokens:,} tokens in, {operation.output_tokens:,} out, {dollars(operation.cost_usd)}"
    return (
        f"{operation.get_activity_display()}: {operation.model_name} {outcome} {operation.duration_ms / 1000:.1f} s "
        f"({'about ' if operation.is_estimated else ''}{figures})"
    )
