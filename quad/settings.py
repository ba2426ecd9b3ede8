"""Every setting comes from the environment or from QUAD_HOME/.env; .env.example lists them."""

import os
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import django_stubs_ext
import environ
import psycopg
from django.core.exceptions import ImproperlyConfigured
from psycopg.conninfo import conninfo_to_dict

from quad.core.home import Home, new_key

django_stubs_ext.monkeypatch()  # Lets annotations subscript Django's classes.

Number = TypeVar("Number", int, Decimal)
KB, MB = 1024, 1024 * 1024

HOME = Home.load()
env = environ.Env()


def _number(name: str, default: Number, kind: Callable[[str], Number]) -> Number:
    text = os.environ.get(f"QUAD_{name}") or str(default)
    try:
        if (value := kind(text)) >= 0:
            return value
    except (ValueError, ArithmeticError):
        pass
    raise ImproperlyConfigured(f"QUAD_{name} must be a number, 0 or more, such as {default}; it is {text!r}.")


def _integer(name: str, default: int) -> int:
    return _number(name, default, int)


# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
PACKAGE_FOLDER = Path(__file__).resolve().parent
ASSETS_FOLDER = PACKAGE_FOLDER if (PACKAGE_FOLDER / "templates").is_dir() else PACKAGE_FOLDER.parent
CACHE_FOLDER = HOME.cache_folder

DEBUG = env.bool("QUAD_DEBUG", default=False)
# Commands that need no database make no key file, and sign nothing that outlives them.
SECRET_KEY, *SECRET_KEY_FALLBACKS = HOME.read_keys() or [new_key()]

# --- Limits

MAX_TEXT_BYTES = _integer("MAX_TEXT_BYTES", 200 * KB)
MAX_INDEXED_FILE_BYTES = _integer("MAX_INDEXED_FILE_BYTES", MB)
MAX_REPOSITORY_FILES = _integer("MAX_REPOSITORY_FILES", 200_000)
MAX_LFS_BYTES = _integer("MAX_LFS_BYTES", 2048 * MB)
MAX_REPLY_BYTES = _integer("MAX_REPLY_BYTES", 2 * MB)
MAX_CHANGE_FILES = _integer("MAX_CHANGE_FILES", 300)
MAX_MODEL_TURNS = _integer("MAX_MODEL_TURNS", 40)
MAX_FIX_ATTEMPTS = _integer("MAX_FIX_ATTEMPTS", 3)
MAX_AUTOMATIC_FOLLOW_UPS = _integer("MAX_AUTOMATIC_FOLLOW_UPS", 3)
MAX_REVIEW_PARTS = _integer("MAX_REVIEW_PARTS", 8)
MAX_JOB_COST_USD = _number("MAX_JOB_COST_USD", Decimal(2), Decimal)
MAX_TEST_SECONDS = _integer("MAX_TEST_SECONDS", 15 * 60)
MAX_TEST_MEMORY_BYTES = _integer("MAX_TEST_MEMORY_BYTES", 4096 * MB)
MAX_TEST_OUTPUT_BYTES = _integer("MAX_TEST_OUTPUT_BYTES", MB)
MAX_IMPORT_BYTES = _integer("MAX_IMPORT_BYTES", 50 * MB)
MAX_ATTACHMENT_BYTES = _integer("MAX_ATTACHMENT_BYTES", 10 * MB)
MAX_TICKET_ATTACHMENTS = _integer("MAX_TICKET_ATTACHMENTS", 20)
MAX_WEBHOOK_BYTES = _integer("MAX_WEBHOOK_BYTES", 25 * MB)
MAX_API_CALLS_PER_MINUTE = _integer("MAX_API_CALLS_PER_MINUTE", 6000)
MAX_PAGE_REQUESTS_PER_MINUTE = _integer("MAX_PAGE_REQUESTS_PER_MINUTE", 3000)
CONTEXT_BUDGET_TOKENS = _integer("CONTEXT_BUDGET_TOKENS", 8000)
BRIEF_CODE_TOKENS = _integer("BRIEF_CODE_TOKENS", 1500)
MEMORY_BUDGET_TOKENS = _integer("MEMORY_BUDGET_TOKENS", 4000)
API_WAIT_SECONDS = _integer("API_WAIT_SECONDS", 120)
GIT_TIMEOUT_SECONDS = _integer("GIT_TIMEOUT_SECONDS", 15 * 60)
DATA_UPLOAD_MAX_MEMORY_SIZE = max(5 * MB, 4 * MAX_TEXT_BYTES)

KEEP_PROMPTS_DAYS = _integer("KEEP_PROMPTS_DAYS", 30)
KEEP_EVENTS_DAYS = _integer("KEEP_EVENTS_DAYS", 90)

# --- Index and sandbox

EMBEDDING_MODEL = env.str("QUAD_EMBEDDING_MODEL", default="Xenova/all-MiniLM-L6-v2")
SANDBOX = env.str("QUAD_SANDBOX", default="bubblewrap")
if SANDBOX not in ("bubblewrap", "none"):
    raise ImproperlyConfigured(f"QUAD_SANDBOX must be bubblewrap or none; it is {SANDBOX!r}.")
SANDBOX_EXTRA_PATHS = env.list("QUAD_SANDBOX_EXTRA_PATHS", default=[])
PACKAGE_MIRRORS = env.list("QUAD_PACKAGE_MIRRORS", default=[])
PREPARE_TESTS = env.bool("QUAD_PREPARE_TESTS", default=True)

# --- Address

PUBLIC_URL = env.str("QUAD_URL", default="").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise ImproperlyConfigured(f"QUAD_URL must look like https://quad.example.com; it is {PUBLIC_URL!r}.")

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("QUAD_ALLOWED_HOSTS", default=[])]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    # Joining the browsers' preload list is for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
SESSION_COOKIE_NAME = "quad_session"
CSRF_COOKIE_NAME = "quad_csrf"

# --- Email

EMAIL_HOST = env.str("QUAD_SMTP_HOST", default="")
_SMTP_PORTS = {"starttls": 587, "tls": 465, "none": 25}
if (_smtp_security := env.str("QUAD_SMTP_SECURITY", default="starttls")) not in _SMTP_PORTS:
    raise ImproperlyConfigured(f"QUAD_SMTP_SECURITY must be starttls, tls or none; it is {_smtp_security!r}.")
EMAIL_USE_TLS, EMAIL_USE_SSL = _smtp_security == "starttls", _smtp_security == "tls"
EMAIL_PORT = _integer("SMTP_PORT", _SMTP_PORTS[_smtp_security])
EMAIL_HOST_USER = os.environ.get("QUAD_SMTP_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("QUAD_SMTP_PASSWORD", "")
if _password_file := os.environ.get("QUAD_SMTP_PASSWORD_FILE"):
    try:
        EMAIL_HOST_PASSWORD = Path(_password_file).read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"QUAD_SMTP_PASSWORD_FILE cannot be read: {error}") from None
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.str("QUAD_EMAIL_FROM", default="")
if EMAIL_HOST and "@" not in DEFAULT_FROM_EMAIL:
    raise ImproperlyConfigured("With QUAD_SMTP_HOST, set QUAD_EMAIL_FROM to the sender, such as quad@example.com.")

# --- Database and queues


def _connection() -> dict[str, Any]:
    """DATABASE_URL is read by PostgreSQL's own parser, so it may be anything that psql accepts."""
    if not (url := os.environ.get("DATABASE_URL")):
        return {"dbname": "quad", "user": "quad", "host": str(HOME.socket_folder), "port": 5432}
    with suppress(psycopg.ProgrammingError):
        if "dbname" in (parameters := conninfo_to_dict(url)):
            return dict(parameters)
    raise ImproperlyConfigured("DATABASE_URL must name a PostgreSQL database: postgres://USER:PASSWORD@HOST/NAME")


_options = _connection()
_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.postgresql",
    "NAME": _options.pop("dbname"),
    **{name.upper(): _options.pop(name, "") for name in ("user", "password", "host", "port")},
    "OPTIONS": {"connect_timeout": 10, **_options},
    "CONN_HEALTH_CHECKS": True,
    "CONN_MAX_AGE": None,  # The web server uses a pool instead.
}
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    # Shared by all processes. django-allauth remembers used codes and counts wrong ones here, so none may be evicted.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "django_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},  # Each process has its own.
}

_MAX_JOB_SECONDS = 6 * 60 * 60
WEB_PROCESSES = _integer("WEB_PROCESSES", 2)
WORKERS = {"interactive": _integer("INTERACTIVE_WORKERS", 4), "batch": _integer("BATCH_WORKERS", 4)}
Q_CLUSTER = {
    "name": "quad",
    "orm": "default",
    "cache": "local",
    "broker_class": "quad.jobs.broker.FifoBroker",
    "poll": 0.1,
    "queue_limit": 1,
    "timeout": _MAX_JOB_SECONDS,
    "retry": _MAX_JOB_SECONDS + 60,
    "ack_failures": True,
    "max_attempts": 1,
    "save_limit": -1,
    "catch_up": False,
    "daemonize_workers": False,
    "log_level": "WARNING",
    "ALT_CLUSTERS": {queue: {"workers": count} for queue, count in WORKERS.items()},
}
WORKER_WARM_SECONDS = _integer("WORKER_WARM_SECONDS", 10 * 60)

# By the name that a repository stores: the forge's title, and its class. Each is imported on first use.
FORGES = {
    "git": ("Plain git", "gitops.forges.plain.forge.PlainGit"),
    "github": ("GitHub", "gitops.forges.github.forge.GitHub"),
    "gitlab": ("GitLab", "gitops.forges.gitlab.forge.GitLab"),
    "gitea": ("Gitea", "gitops.forges.gitea.forge.Gitea"),
}

# In the order in which pages show them. Each takes a `GateInput`, and gives an `Outcome`.
GATES = {
    "size": "quality.gates.checks.size",
    "context": "quality.gates.checks.context",
    "signal": "quality.gates.checks.signal",
    "drift": "quality.gates.checks.drift",
    "permissions": "quality.gates.checks.permissions",
}

# Imported once before the clusters fork, so that all workers share the memory and no job waits for the import.
WORKER_PRELOAD = ["agents.gateway.client"]
# ASGI applications that answer a path ahead of Django. Each is imported on its first request.
ASGI_MOUNTS = {"/mcp": "agents.mcp.endpoint.application"}

# --- Django

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "quad.apps.QuadAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "axes",
    "django_htmx",
    "django_q",
    "drf_spectacular",
    "rest_framework",
    "quad.apps.QuadConfig",
    "gitops",
    "tickets",
    "indexing",
    "quality",
    "agents",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "quad.api.long_polling.wait_for_jobs",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "quad.web.middleware.RateLimitMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "quad.web.partials.PartialsMiddleware",
    "quad.web.pages.ErrorMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "axes.middleware.AxesMiddleware",
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # Monaco and the charts set styles on elements.
        "img-src": ["'self'", "data:"],
        "font-src": ["'self'", "data:"],
        "worker-src": ["'self'", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
ROOT_URLCONF = "quad.urls"
FORM_RENDERER = "quad.web.forms.FormRenderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_FOLDER / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "quad.web.pages.navigation",
            ],
            "builtins": ["quad.templatetags.quad_ui", "django.templatetags.static"],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_FOLDER / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_AUTOREFRESH = DEBUG

TIME_ZONE = env.str("QUAD_TIME_ZONE", default="UTC")
USE_I18N = False

_LOG_FORMATTERS = {
    "text": "quad.security.log_formatters.TextFormatter",
    "json": "quad.security.log_formatters.JsonFormatter",
}
if (_log_format := env.str("QUAD_LOG_FORMAT", default="text")) not in _LOG_FORMATTERS:
    raise ImproperlyConfigured(f"QUAD_LOG_FORMAT must be text or json; it is {_log_format!r}.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": _LOG_FORMATTERS[_log_format]}},
    "filters": {
        # While the workers start, /healthz answers 503. That is its job, and no error.
        "not_health": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: "/healthz" not in (record.args or ()),
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["console"], "level": env.str("QUAD_LOG_LEVEL", default="WARNING").upper()},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["not_health"]},
        "axes": {"level": "ERROR"},
        **{talkative: {"level": "WARNING"} for talkative in ("django-q", "httpx", "LiteLLM")},
    },
}

# --- People

AUTH_USER_MODEL = "quad.User"
# A session names the backend that it began with, and ends if that leaves this list.
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_FORM_FIELD = "username"
AXES_USERNAME_CALLABLE = "quad.accounts.forms.attempted_email"
AXES_LOCKOUT_TEMPLATE = "quad/accounts/locked_out.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_ENABLE_ADMIN = False

SINGLE_SIGN_ON_HOURS = max(_integer("SINGLE_SIGN_ON_HOURS", 7 * 24), 1)
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*"]
ACCOUNT_RATE_LIMITS = {"login_failed": "5/15m/key"}  # Wrong codes, for each person. Wrong passwords are counted above.
SOCIALACCOUNT_ADAPTER = "quad.accounts.sign_in.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_REQUESTS_TIMEOUT = 10
MFA_ADAPTER = "quad.accounts.sign_in.adapters.SecondFactorAdapter"
MFA_TOTP_ISSUER = f"QUAD ({_public.hostname})" if _public.hostname else "QUAD"
MFA_TOTP_TOLERANCE = 1  # The codes before and after count too, for clocks that differ.
MFA_RECOVERY_CODE_DIGITS = 10

# --- API and admin

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["quad.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["quad.api.envelope.EnvelopeRenderer"],
    "DEFAULT_PAGINATION_CLASS": "quad.api.envelope.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "quad.api.envelope.describe_exception",
    "COERCE_DECIMAL_TO_STRING": False,
    "PAGE_SIZE": 100,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "QUAD",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["quad.api.envelope.describe_envelopes"],
}

UNFOLD = {
    "SITE_TITLE": "QUAD admin",
    "SITE_HEADER": "QUAD admin",
    "SITE_SYMBOL": "grid_view",
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}logo.svg"}],
    "SCRIPTS": [f"{STATIC_URL}js/admin.js"],
    "STYLES": [f"{STATIC_URL}css/admin.css"],
    "COLORS": {
        "primary": {
            str(shade): f"oklch({lightness}% {chroma} 270)"
            for shade, lightness, chroma in [
                (50, 97, 0.014),
                (100, 93, 0.03),
                (200, 87, 0.06),
                (300, 79, 0.1),
                (400, 69, 0.15),
                (500, 62, 0.18),
                (600, 53, 0.19),
                (700, 46, 0.19),
                (800, 40, 0.16),
                (900, 35, 0.13),
                (950, 26, 0.09),
            ]
        }
    },
}
