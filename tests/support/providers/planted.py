"""Made-up secrets of each known shape, put together at run time so that no scanner takes them for real ones."""

import base64
import random
import string
import textwrap

_random = random.Random(5)


def _noise(length, alphabet=string.ascii_letters + string.digits):
    return "7" + "".join(_random.choices(alphabet, k=length - 1))


PLANTED = [
    f"sk-ant-api03-{_noise(40)}-{_noise(40)}",
    f"sk-proj-{_noise(60)}",
    f"sk-{_noise(48)}",
    f"AKIA{_noise(16, string.ascii_uppercase)}",
    f"ghp_{_noise(36)}",
    f"github_pat_{_noise(22)}_{_noise(59)}",
    f"glpat-{_noise(20)}",
    f"AIza{_noise(35)}",
    f"hf_{_noise(34)}",
    f"eyJ{_noise(20)}.eyJ{_noise(30)}.{_noise(43)}",
    f"npm_{_noise(36)}",
    f"xoxb-{_noise(12, string.digits)}-{_noise(24)}",
    f"sk_live_{_noise(24)}",
]
KEY_LINES = textwrap.wrap(base64.b64encode(_random.randbytes(48 * 8 + 17)).decode(), 64)
PRIVATE_KEY = "\n".join(["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_LINES, "-----END RSA PRIVATE" + " KEY-----"])
