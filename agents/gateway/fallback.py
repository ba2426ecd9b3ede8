"""Works through a route until a model answers: the next provider, a shorter prompt, a larger or a free model."""

import re
from dataclasses import replace
from typing import Any

from django.db.models import Q

from agents.gateway import circuit_breaker
from agents.gateway.attempts import Call, attempt
from agents.gateway.billing.models import Budget
from agents.gateway.failures import CallFailed, Problem
from agents.gateway.images import images_for
from agents.gateway.links import provider_link
from agents.gateway.models import Provider, ProviderModel
from agents.gateway.outgoing import OutgoingPrompt
from agents.gateway.replies import Reply
from agents.gateway.routing import Candidate, Route
from quad.core.errors import OverBudget, TooLarge, UnusableReply, UpstreamFailed
from quad.core.links import Link
from quad.security.masking import mask

Failures = list[tuple[Provider, CallFailed]]

_MAX_SHRINKS = 2
_BAD_SIGNATURE = re.compile(r"(?i)signature|thinking|encrypted")
_ABOUT_IMAGES = re.compile(r"(?i)\bimage|\bvision|multi-?modal|mmproj|HTTP 413")
_MAY_BE_THE_IMAGES = (Problem.REFUSED, Problem.OVERLOADED, Problem.UNKNOWN_MODEL, Problem.TOO_LONG)


def first_reply(call: Call, route: Route, outgoing: OutgoingPrompt) -> Reply:
    waits = circuit_breaker.waits_so_far(call.job, call.run)
    failures: Failures = []
    try:
        reply = _try_in_order(call, route, outgoing, waits, failures)
    except OverBudget:
        if call.run.model_id or (free := _free_model(call, outgoing)) is None:
            circuit_breaker.postpone_if_worthwhile(call.job, call.run, failures, waits)
            raise
        candidate = Candidate(free, f"{route.reason}; over budget, so the free model took over")
        reply = _try_shrinking(call, candidate, outgoing, failures)
    if reply is None:
        circuit_breaker.postpone_if_worthwhile(call.job, call.run, failures, waits)
        raise all_failed(failures)
    if waits:
        circuit_breaker.forget_waits(call.run)
    return reply


def _try_in_order(call: Call, route: Route, outgoing: OutgoingPrompt, waits: int, failures: Failures) -> Reply | None:
    """Providers in their cool-down go last."""
    resting = [candidate.model.provider for candidate in route.candidates if candidate.model.provider.rest_seconds]
    queue = sorted(route.candidates, key=lambda candidate: candidate.model.provider in resting)
    tried: list[ProviderModel] = []
    while queue:
        candidate = queue.pop(0)
        model, provider = candidate.model, candidate.model.provider
        tried.append(model)
        if any(other == provider and failure.problem.value.rest_seconds for other, failure in failures):
            continue
        if circuit_breaker.should_back_off(provider, waits):
            asked = CallFailed(Problem.RATE_LIMITED, "it asked for a pause", retry_after=provider.rest_seconds)
            failures.append((provider, asked))
            continue
        passed_over = [f"{other} {failure.problem.value.summary}" for other, failure in failures]
        passed_over += [f"{other} failed a moment ago" for other in resting if provider not in resting]
        explained = Candidate(model, "; ".join([candidate.reason, *dict.fromkeys(passed_over)]))
        if reply := _try_shrinking(call, explained, outgoing, failures):
            return reply
        if failures[-1][1].problem is Problem.TOO_LONG and not queue:
            queue += _larger(route, tried, failures)
    return None


def _larger(route: Route, tried: list[ProviderModel], failures: Failures) -> list[Candidate]:
    down = {provider for provider, failure in failures if failure.problem is not Problem.TOO_LONG}
    largest = max(model.context_tokens for model in tried if model.provider not in down or model is tried[-1])
    larger = [model for model in route.permitted if model.context_tokens > largest and model.provider not in down]
    return [Candidate(model, f"{route.reason}; it has a larger context") for model in larger if model not in tried][:1]


def _try_shrinking(call: Call, candidate: Candidate, outgoing: OutgoingPrompt, failures: Failures) -> Reply | None:
    """Ask one model, with less context if it needs that. A failure is added to `failures`."""
    model = candidate.model
    remaining = model.context_tokens - min(call.wanted_tokens(model), model.context_tokens // 4)
    images = images_for(model, outgoing.image_ids)
    fitted = outgoing.with_images(images, model.name).shrunk_to(remaining)
    if fitted.likely_tokens + call.useful_tokens(model) > model.context_tokens:
        sizes = f"about {fitted.likely_tokens:,} tokens, and {model.name} holds {model.context_tokens:,} with its reply"
        failures.append((model.provider, CallFailed(Problem.TOO_LONG, sizes)))
        return None
    shrinks, why_unseen = 0, "could not be sent every image" if model.sees_images else "cannot see images"
    while True:
        try:
            reply = attempt(call, candidate, fitted)
        except CallFailed as failure:
            shorter = fitted.shrunk_to(fitted.likely_tokens // 2)
            if failure.problem is Problem.TOO_LONG and shorter != fitted and shrinks < _MAX_SHRINKS:
                fitted, shrinks = shorter, shrinks + 1
                continue
            if images and failure.problem in _MAY_BE_THE_IMAGES and _ABOUT_IMAGES.search(failure.detail):
                images, why_unseen = {}, "refused the images"
                fitted = outgoing.with_images(images, model.name).shrunk_to(remaining)
                continue
            unsigned = fitted.prompt.without_thinking()
            if (
                failure.problem is Problem.REFUSED
                and _BAD_SIGNATURE.search(failure.detail)
                and unsigned != fitted.prompt
            ):
                fitted = replace(fitted, prompt=unsigned)  # A secret that was stored meanwhile changes the history.
                continue
            circuit_breaker.record_failure(model.provider, failure)
            failures.append((model.provider, failure))
            return None
        circuit_breaker.record_success(model.provider)
        _report_images(call, model, fitted, why_unseen)
        return reply


def _report_images(call: Call, model: ProviderModel, sent: OutgoingPrompt, why_unseen: str) -> None:
    """Once in a job, although every turn sends them again."""
    named = [(piece.part.path.rpartition("/")[2], piece.image) for piece in sent.pieces if piece.part.image]
    seen, unseen = (", ".join(name for name, image in named if bool(image) is wanted) for wanted in (True, False))
    news = [f"Showed {seen} to {model.name}"] * bool(seen)
    news += [f"{model.name} {why_unseen}, so it was told that it is working without {unseen}"] * bool(unseen)
    for message in news:
        if not call.job.row.events.filter(message=mask(message)).exists():
            call.job.report(message)


def _free_model(call: Call, outgoing: OutgoingPrompt) -> ProviderModel | None:
    organization = call.job.organization
    named = ProviderModel.objects.filter(pk__in=Budget.objects.filter(organization=organization).values("free_model"))
    usable = named.filter(Q(provider__organization=organization) | Q(provider__organization=None))
    model = usable.filter(provider__is_enabled=True).select_related("provider").first()
    return model if model and model.is_free and (model.provider.is_local or not outgoing.local_only_paths) else None


def all_failed(failures: Failures) -> UpstreamFailed | TooLarge | UnusableReply:
    answers = [f"{provider} {failure}. {_next_step(provider, failure)}" for provider, failure in failures]
    message = " ".join(dict.fromkeys(answers))
    cure: dict[str, Any] = {"link": link} if (link := _first_cure(failures)) else {}
    if all(failure.problem is Problem.TOO_LONG for _, failure in failures):
        return TooLarge(message, code="prompt_too_long", **cure)
    if all(failure.problem is Problem.DECLINED for _, failure in failures):
        return UnusableReply(message, code="declined")
    return UpstreamFailed(message if len(failures) == 1 else f"No provider could answer. {message}", **cure)


def _first_cure(failures: Failures) -> Link | None:
    for provider, failure in failures:
        if failure.problem.value.cure:
            field, text = failure.problem.value.cure
            return provider_link(provider, f"{text} for {provider}" if len(failures) > 1 else text, field)
    return None


def _next_step(provider: Provider, failure: CallFailed) -> str:
    if provider.organization_id is None and failure.problem in (Problem.BAD_KEY, Problem.NO_MONEY, Problem.BARRED):
        return "Tell the operator of this QUAD."
    if (failure.retry_after or 0) > circuit_breaker.MAX_WAIT_SECONDS:
        return f"It asks for a pause of {(failure.retry_after or 0) / 60:.0f} minutes. Try again after that."
    return failure.problem.value.next_step
