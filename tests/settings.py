"""QUAD's settings, on a scratch state folder that each test process makes for itself."""

import atexit
import os
import subprocess
import tempfile
from pathlib import Path

for name in [name for name in os.environ if name.startswith("QUAD_") or name == "DATABASE_URL"]:
    del os.environ[name]

SCRATCH = Path(tempfile.mkdtemp(prefix="quad-test-")).resolve()
SCRATCH.chmod(0o755)  # Under root, PostgreSQL and Gitea run as another user.
# The pipe closes even if this process crashes. A PostgreSQL whose folder is gone stops itself within a minute.
_janitor = subprocess.Popen(
    ["sh", "-c", 'read -r _; rm -rf "$0"', SCRATCH],
    stdin=subprocess.PIPE,
    stdout=subprocess.DEVNULL,
    stderr=subprocess.DEVNULL,
    start_new_session=True,
)
atexit.register(_janitor.communicate, b"\n")

os.environ |= {
    "QUAD_HOME": str(SCRATCH / "home"),
    "QUAD_SECRET_KEY": "a key for tests, and for nothing else",
    "QUAD_EMBEDDING_MODEL": "",
    "QUAD_PREPARE_TESTS": "false",  # Or every test that connects a repository would install its dependencies.
    "QUAD_MAX_PAGE_REQUESTS_PER_MINUTE": "1000000",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    "DJANGO_ALLOW_ASYNC_UNSAFE": "1",  # Playwright keeps an event loop running in the tests' thread.
}

from quad.settings import *  # noqa: F403
from quad.settings import DATABASES, HOME

HOME.prepare()
DATABASES["default"]["CONN_MAX_AGE"] = 0
DATABASES["default"]["TEST"] = {"TEMPLATE": "quad"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Or every test client would begin by listing the static files. The `site` fixture serves them.
SERVESTATIC_USE_FINDERS = SERVESTATIC_USE_STATIC_ROOT = False
