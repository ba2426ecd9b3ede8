"""django-allauth's OpenID Connect provider, as a Django project of its own: `server.py FOLDER`.

It prints its port. Its sign-in page lets anyone in by name, and it logs each request to FOLDER/requests.jsonl.
"""

import json
import os
import sys
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler

import django
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import include, path

FOLDER = Path(sys.argv[1])
PAGE = '<form method="post"><label>User <input name="user"></label><button>Log in</button></form>'
urlpatterns = []


def log_requests(get_response):
    def middleware(request):
        with (FOLDER / "requests.jsonl").open("a") as log:
            print(json.dumps({"path": request.path, **request.GET.dict(), **request.POST.dict()}), file=log)
        return get_response(request)

    return middleware


def log_in(request):
    from django.contrib.auth import get_user_model, login

    if request.method != "POST":
        return HttpResponse(PAGE)
    name = request.POST["user"]
    user, _ = get_user_model().objects.get_or_create(username=name, first_name=name.title())
    user.emailaddress_set.get_or_create(email=f"{name}@example.com", verified=True, primary=True)
    login(request, user)
    return redirect(request.GET["next"])


def register(request):
    from allauth.idp.oidc.models import Client

    client = Client(name="QUAD", skip_consent=True, scopes="openid\nprofile\nemail")
    client.redirect_uris = request.POST["redirect_uri"]
    client.set_secret(request.POST["secret"])
    client.save()
    return HttpResponse(client.pk)


def main():
    os.environ["OAUTHLIB_INSECURE_TRANSPORT"] = "1"
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    contrib = [f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")]
    settings.configure(
        SECRET_KEY="a key for the identity provider in tests",
        ALLOWED_HOSTS=["127.0.0.1", "localhost"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "provider.sqlite3"}},
        INSTALLED_APPS=[*contrib, "allauth", "allauth.account", "allauth.idp.oidc"],
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "sessions", "account", "allauth_idp_oidc"]),
        MIDDLEWARE=[
            "__main__.log_requests",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "allauth.account.middleware.AccountMiddleware",
        ],
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        ROOT_URLCONF="__main__",
        LOGIN_URL="/login",
        IDP_OIDC_PRIVATE_KEY=key.decode(),
        IDP_OIDC_RATE_LIMITS=False,
    )
    django.setup()
    urlpatterns.extend([path("login", log_in), path("register", register), path("", include("allauth.idp.urls"))])
    call_command("migrate", run_syncdb=True, verbosity=0)
    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(get_wsgi_application())
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
