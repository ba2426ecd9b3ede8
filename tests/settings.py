"""QUAD's settings, on a scratch state folder that each test process makes for itself."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

for name in [name for name in os.environ if name.startswith("QUAD_") or name == "DATABASE_URL"]:
    del os.environ[name]

SCRATCH = Path(tempfile.mkdtemp(prefix="quad-test-")).resolve()
SCRATCH.chmod(0o755)  # Under root, PostgreSQL and Gitea run as another user.
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

os.environ |= {
    "QUAD_HOME": str(SCRATCH / "home"),
    "QUAD_SECRET_KEY": "a key for tests, and for nothing else",
    "QUAD_EMBEDDING_MODEL": "",
    "QUAD_MAX_PAGE_REQUESTS_PER_MINUTE": "1000000",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    "DJANGO_ALLOW_ASYNC_UNSAFE": "1",  # Playwright keeps an event loop running in the tests' thread.
}

from quad.settings import *  # noqa: E402, F403
from quad.settings import DATABASES, HOME  # noqa: E402

HOME.prepare()
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SERVESTATIC_AUTOREFRESH = True  # Or every test client would begin by listing the static files.
