"""Sends QUAD a webhook as GitHub or GitLab would."""

import hmac
import json
import uuid
from urllib.parse import urlencode

from django.test import Client

from quad.encryption import Secret
from tests.support.forges.gitlab_shapes import PROJECT

SECRET = "a secret for webhooks"


def expect_webhooks(repository):
    repository.webhook_secret = Secret.of(SECRET)
    repository.save(update_fields=["webhook_secret"])


def signature_of(body, secret=SECRET):
    return hmac.digest(secret.encode(), body, "sha256").hex()


def deliver(repository, event, payload, *, delivery=None, as_form=False, secret=SECRET):
    text = json.dumps(payload)
    body = (urlencode({"payload": text}) if as_form else text).encode()
    headers = {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={signature_of(body, secret)}",
    }
    content_type = "application/x-www-form-urlencoded" if as_form else "application/json"
    url = f"/webhooks/{repository.organization.slug}/{repository.name}"
    return Client(enforce_csrf_checks=True).post(url, body, content_type, headers=headers)


def gitlab_event(repository, kind, payload):
    body = {"object_kind": kind, "project": {"path_with_namespace": PROJECT}} | payload
    headers = {"X-Gitlab-Token": SECRET, "Idempotency-Key": str(uuid.uuid4())}
    url = f"/webhooks/{repository.organization.slug}/{repository.name}"
    return Client(enforce_csrf_checks=True).post(url, body, "application/json", headers=headers)
