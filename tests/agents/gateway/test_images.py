import base64
import io
import json
import random

import pytest
from PIL import Image

from agents.gateway.billing.spending import set_monthly_budget
from agents.gateway.images import MAX_BYTES, MAX_EDGE, EncodedImage, encode_image
from agents.gateway.models import Operation, ProviderModel, Transcript
from agents.gateway.prompt import Part
from agents.gateway.providers import ModelSpec, start_connection_test
from gitops.models import Repository
from tests.support.images import png
from tests.support.jobs import result_of, steps_of
from tests.support.models import Raw
from tests.support.providers.asking import asking
from tickets.services import attach_file

SCREENSHOT = png()
ENCODED = base64.b64encode(SCREENSHOT).decode()


def seeing(context_tokens=128_000):
    return [ModelSpec("eyes", None, 3, 15, context_tokens, images=True)]


def has_image(call):
    return ENCODED in json.dumps(call.body)


def decoded(image):
    return base64.b64decode(image.data_url.partition(",")[2])


@pytest.fixture
def attach(ticket, teammate):
    def attach(name="cart.png", content=SCREENSHOT):
        attachment = attach_file(ticket=ticket, actor=teammate, name=name, content=content)
        return Part(f"The attached image {name}.", "attachment", f".quad-attachments/{name}", image=str(attachment.pk))

    return attach


def test_every_kind_of_provider_gets_the_image_and_the_log_keeps_only_its_id(fleet, teammate, attach):
    image = attach()
    for kind in ("anthropic", "gemini", "openai", "deepseek", "openrouter", "ollama", "openai_compatible"):
        server = fleet.add(kind, **({"models": seeing()} if kind in ("ollama", "openai_compatible") else {}))
        assert asking(teammate, "Fix this.", image).reply
        assert has_image(server.calls[0]), kind
        assert "Fix this." in server.calls[0].prompt
        server.provider.delete()
    assert ENCODED not in str(list(Transcript.objects.values()))
    assert Transcript.objects.first().parts[-1]["image"] == image.image


def test_a_model_that_sees_goes_first_and_its_fallback_is_told_that_it_cannot(fleet, teammate, attach):
    blind, eyes = fleet.add(name="blind", priority=1), fleet.add(name="eyes", priority=2, models=seeing())
    eyes.reply("implement", "Seen.", 401)
    assert asking(teammate).reply.operation.model_name == "coder"

    asked = asking(teammate, "Fix this.", attach(), steps=("first", "second", "third"))

    assert [reply.operation.model_name for reply in asked.replies] == ["eyes", "coder", "coder"]
    assert "it can see the attached images" in asked.replies[0].operation.routing_reason
    assert "cart.png. You cannot see it." in blind.calls[-1].prompt
    assert not any(map(has_image, blind.calls))
    assert [step for step in steps_of(asked.job) if "cart.png" in step] == [
        "Showed cart.png to eyes",
        "coder cannot see images, so it was told that it is working without cart.png",
    ]


def test_local_only_work_stays_with_a_local_model_that_cannot_see(fleet, teammate, attach, repository):
    local, hosted = fleet.add(name="local", is_local=True), fleet.add(name="hosted", models=seeing())
    Repository.objects.update(local_only="shop/tax.py")
    repository.refresh_from_db()
    assert asking(teammate, Part("RATE = 0.2", "code", "shop/tax.py"), attach(), repository=repository).reply
    assert (len(local.calls), hosted.calls) == (1, [])


def test_a_server_that_refuses_images_is_asked_again_without_them(fleet, teammate, attach):
    server = fleet.add(models=seeing())
    server.reply("implement", Raw(400, {"error": {"message": "image input is not supported"}}), "Done.")
    asked = asking(teammate, attach())
    assert (asked.reply.text, list(map(has_image, server.calls))) == ("Done.", [True, False])
    assert any(step.startswith("eyes refused the images") for step in steps_of(asked.job))


def test_images_take_only_a_share_of_a_small_context(fleet, teammate, attach):
    server = fleet.add(models=seeing(8000))
    assert asking(teammate, attach("large.png", png((1500, 1500))), attach()).reply
    assert has_image(server.calls[0])
    assert "large.png. You cannot see it." in server.calls[0].prompt


def test_the_reservation_covers_the_image(fleet, teammate, attach, acme):
    server, image = fleet.add(models=seeing()), attach("large.png", png((1500, 1500)))
    set_monthly_budget(acme, 0.03)  # Enough for the shortest useful reply, but not for 5,000 more tokens in.
    assert asking(teammate, image).error == (402, "over_budget")
    assert not server.calls
    assert asking(teammate).reply


def test_a_photograph_is_turned_upright_shrunk_and_stripped():
    photo, output = Image.frombytes("RGB", (2000, 1000), random.Random(1).randbytes(6_000_000)), io.BytesIO()
    exif = Image.Exif()
    exif[0x0112] = 6  # Taken on its side.
    photo.save(output, "JPEG", exif=exif)
    image = encode_image(output.getvalue())
    sent = Image.open(io.BytesIO(decoded(image)))
    assert sent.size == (image.width, image.height) == (MAX_EDGE // 2, MAX_EDGE)
    assert len(decoded(image)) <= MAX_BYTES
    assert not sent.getexif()


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_what_is_transparent_becomes_a_png_on_white(kind):
    output = io.BytesIO()
    Image.new("RGBA", (40, 30), (0, 0, 0, 0)).save(output, kind)
    sent = Image.open(io.BytesIO(decoded(encode_image(output.getvalue()))))
    assert (sent.format, sent.getpixel((0, 0))) == ("PNG", (255, 255, 255))


@pytest.mark.parametrize(
    ("answer", "found"), [("Yellow, green.", True), ("Red, blue.", False), (400, False), (429, None)]
)
def test_the_connection_test_finds_out_whether_a_model_sees(model, owner, answer, found):
    model.reply("connection_test", "OK", answer)
    result_of(start_connection_test(model.provider, owner))
    assert ProviderModel.objects.get().images is found
    assert "data:image/png" in json.dumps(model.calls[-1].body)
    assert Operation.objects.count() == 2


def test_a_narrow_strip_reserves_all_of_geminis_tiles():
    assert EncodedImage("", 1568, 390).token_upper_bound("gemini-2.5-flash") == 14 * 258
