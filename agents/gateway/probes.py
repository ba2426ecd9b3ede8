"""The connection test: the smallest real calls, which also find out what a model can do."""

import io
from collections.abc import Mapping

from PIL import Image

from agents.gateway import circuit_breaker
from agents.gateway.activities import PROFILES, Activity, Tier
from agents.gateway.attempts import Call, attempt
from agents.gateway.calls import run_for
from agents.gateway.failures import CallFailed, Problem
from agents.gateway.fallback import all_failed
from agents.gateway.images import EncodedImage, encode_image
from agents.gateway.links import provider_link
from agents.gateway.models import Provider, ProviderModel
from agents.gateway.outgoing import OutgoingPrompt
from agents.gateway.prompt import Message, Part, Prompt
from agents.gateway.replies import Reply
from agents.gateway.routing import Candidate
from agents.gateway.tool_calls import ToolSpec
from quad.core.errors import Conflict
from quad.jobs.running import RunningJob
from quad.models import Membership

_UNSUPPORTED = (Problem.REFUSED, Problem.OVERLOADED)  # Servers answer 400 or 500 to what they do not know.
_COLOURS = ("yellow", "green")  # Two, so that a guess does not pass.


def probe_provider(job: RunningJob, provider: Provider) -> Reply:
    """Call the cheapest model, and each whose abilities are not known. There is no fallback and no waiting."""
    models = list(provider.offered_models.order_by("output_usd_per_mtok", "id"))
    models = [model for model in models if model.tiers] or models[:1]
    if not models:
        link = provider_link(provider, "Add a model")
        raise Conflict(f"{provider} has no model. Add one in the admin.", code="no_provider", link=link)
    try:
        replies = [_probe(job, model) for model in models if model is models[0] or model.known_tool_calls is None]
    except CallFailed as failure:
        circuit_breaker.record_failure(provider, failure)
        raise all_failed([(provider, failure)]) from None
    circuit_breaker.record_success(provider)
    for model in models:
        if model.known_images is None:
            _probe_images(job, model)
    return replies[0]


def _send(
    job: RunningJob, model: ProviderModel, part: Part, *tools: ToolSpec, images: Mapping[str, EncodedImage] = {}
) -> Reply:
    # The operator may test a provider without being a member.
    member = Membership.objects.filter(organization=job.organization, user_id=job.row.started_by_id or 0).first()
    activity, step = Activity.CONNECTION_TEST, f"test-{job.row.attempt}-{model.pk}-{len(tools)}-{len(images)}"
    call = Call(job, run_for(job), step, member, activity, Tier.SIMPLE, PROFILES[activity].max_tokens)
    outgoing = OutgoingPrompt.of(Prompt((Message("user", (part,)),), tools=tools), None)
    return attempt(call, Candidate(model, "A test of this provider alone"), outgoing.with_images(images, model.name))


def _probe(job: RunningJob, model: ProviderModel) -> Reply:
    plain = Part("Reply with the word OK.", "instructions")
    if model.known_tool_calls is not None:
        return _send(job, model, plain)
    model.tool_calls = True
    tool = ToolSpec("say", "Says a word.", {"type": "object", "properties": {"word": {"type": "string"}}})
    try:
        reply = _send(job, model, Part("Call the tool say with the word OK.", "instructions"), tool)
    except CallFailed as failure:
        if failure.problem not in _UNSUPPORTED:
            raise
        reply = _send(job, model, plain)
    if not reply.is_cut_off:
        ProviderModel.objects.filter(pk=model.pk).update(tool_calls=bool(reply.calls))
    return reply


def _test_image() -> EncodedImage:
    image, output = Image.new("RGB", (256, 128), _COLOURS[0]), io.BytesIO()
    image.paste(_COLOURS[1], (128, 0, 256, 128))
    image.save(output, "PNG")
    return encode_image(output.getvalue())


def _probe_images(job: RunningJob, model: ProviderModel) -> None:
    """An answer proves nothing, since some servers drop an image without a word. The right answer does."""
    question = Part("Which two colours does this image have? Reply with two words.", "instructions", image="test")
    try:
        reply = _send(job, model, question, images={"test": _test_image()})
    except CallFailed as failure:
        if failure.problem not in (*_UNSUPPORTED, Problem.UNKNOWN_MODEL):  # OpenRouter answers 404.
            return
        sees = False
    else:
        sees = all(colour in reply.text.lower() for colour in _COLOURS)
        if reply.is_cut_off and not sees:
            return
    ProviderModel.objects.filter(pk=model.pk).update(images=sees)
    job.report(f"{model.name} {'can' if sees else 'cannot'} see images")
