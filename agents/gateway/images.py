"""Attached images, made to fit every provider's limits. A prompt holds only their ids until it is sent."""

import base64
import functools
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from PIL import Image, ImageOps

from agents.gateway.models import ProviderModel
from tickets.models import Attachment

MAX_EDGE = 1568  # Providers shrink a larger one themselves, after it has been uploaded.
# Together, in base64, these stay under the 20 MB that Gemini takes in one request.
MAX_IMAGES = 10
MAX_BYTES = 1_200_000
MAX_SHARE_OF_CONTEXT = 0.2
_JPEG_QUALITIES = (90, 70, 40, 15)
_GPT_4O_MINI_TOKENS = 2833 + 8 * 5667  # For the image, and for each of at most eight tiles.


@dataclass(frozen=True)
class EncodedImage:
    data_url: str = field(repr=False)
    width: int
    height: int

    @property
    def likely_tokens(self) -> int:
        return math.ceil(self.width * self.height / 750)

    def token_upper_bound(self, model_name: str) -> int:
        """Some vendors count up to 2.5 tokens for each square of 32 pixels, and some a fixed sum for any image."""
        squares = math.ceil(self.width / 32) * math.ceil(self.height / 32)
        usual = max(2300, squares * 5 // 2)
        if "gemini" in model_name:  # Its tiles follow the shorter side, so a narrow strip has many.
            tile = max(min(self.width, self.height) * 2 // 3, 256)
            return max(usual, 258 * math.ceil(self.width / tile) * math.ceil(self.height / tile))
        return _GPT_4O_MINI_TOKENS if "gpt-4o-mini" in model_name else usual


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def _upright_and_opaque(image: Image.Image) -> Image.Image:
    """Of an animation, the first frame. Providers put black behind what is transparent, which hides dark text."""
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    upright.thumbnail((MAX_EDGE, MAX_EDGE), Image.Resampling.LANCZOS)
    opaque = Image.new("RGB", upright.size, "white")
    opaque.paste(upright, mask=upright)
    return opaque


def encode_image(content: bytes) -> EncodedImage:
    """As PNG or JPEG, which every provider takes, and without a camera's data, such as its location."""
    with Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
        kind, size = image.format, image.size
        fits = max(size) <= MAX_EDGE and len(content) <= MAX_BYTES
        is_plain = kind in ("PNG", "JPEG") and image.mode in ("RGB", "L") and not image.getexif()
        if not (fits and is_plain):
            redrawn = _upright_and_opaque(image)
            kind, size, content = "PNG", redrawn.size, _saved(redrawn, "PNG")
            for quality in _JPEG_QUALITIES:
                if len(content) > MAX_BYTES:
                    kind, content = "JPEG", _saved(redrawn, "JPEG", quality=quality)
    return EncodedImage(f"data:image/{str(kind).lower()};base64,{base64.b64encode(content).decode()}", *size)


@functools.lru_cache(maxsize=MAX_IMAGES)
def _encoded(attachment_id: str) -> EncodedImage:
    """Every turn of a conversation sends it again, and an attachment never changes."""
    return encode_image(bytes(Attachment.objects.values_list("content", flat=True).get(pk=attachment_id)))


def images_for(model: ProviderModel, attachment_ids: Sequence[str]) -> dict[str, EncodedImage]:
    """The first ones, as many as this model has room for. One that has been deleted is sent no more."""
    if not (attachment_ids and model.sees_images):
        return {}
    stored = set(map(str, Attachment.objects.filter(pk__in=attachment_ids).values_list("pk", flat=True)))
    images, room = {}, MAX_SHARE_OF_CONTEXT * model.context_tokens
    for attachment_id in [one for one in attachment_ids if one in stored][:MAX_IMAGES]:
        if (image := _encoded(attachment_id)).likely_tokens <= room:
            images[attachment_id] = image
            room -= image.likely_tokens
    return images
