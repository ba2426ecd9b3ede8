"""The inbox, and its email, against an SMTP server on loopback."""

import email
import email.policy
import socket
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.db import transaction
from django.utils import timezone

from quad.core.health import Health
from quad.jobs.models import Job, Queue
from quad.jobs.registry import KINDS, JobKind
from quad.jobs.services import start_job
from quad.management.checks import check_email
from quad.models import Notification, Role
from quad.notifications.services import notify
from quad.tasks import remove_old_events
from tests.support.jobs import run_jobs
from tests.support.replies import IMPLEMENT, THE_FIX

pytestmark = pytest.mark.filterwarnings("ignore:.*(Requiring AUTH|login_data)")


class MailServer:
    def __init__(self):
        self.received, self.refusals, self.hangs_up = [], [], False

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"

    @property
    def subjects(self):
        return [(message["To"], message["Subject"].strip()) for message in self.received]


@pytest.fixture
def smtp(settings):
    def check_password(server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (b"quad", b"a mail password"), handled=False)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = MailServer()
    access = {"authenticator": check_password, "auth_required": True, "auth_require_tls": False}
    controller = Controller(server, "127.0.0.1", port, ready_timeout=60, **access)
    controller.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", port, False
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "quad", "a mail password"
    settings.DEFAULT_FROM_EMAIL, settings.PUBLIC_URL = "QUAD <quad@example.com>", "https://quad.example.com"
    yield server
    controller.stop()


def let_time_pass():
    Job.objects.update(run_after=timezone.now())
    run_jobs()


def test_without_smtp_there_is_only_the_inbox(teammate):
    notify([teammate], "Ready", "/o/acme/")
    assert teammate.notifications.get().email == "none"
    assert not Job.objects.exists()


def test_a_job_sends_the_mail_once(smtp, teammate):
    notify([teammate], "Zoë's <b>cart</b>\r\nBcc: other@example.com", "/o/acme/tickets/SHOP-1")
    assert not smtp.received
    run_jobs()
    Job.objects.update(state="queued")
    run_jobs()
    (message,) = smtp.received
    assert smtp.subjects == [("teammate@example.com", "[QUAD] Zoë's <b>cart</b> Bcc: other@example.com")]
    assert (message["Bcc"], message.get_content_type()) == (None, "text/plain")
    assert "https://quad.example.com/o/acme/tickets/SHOP-1" in message.get_content()
    assert teammate.notifications.get().email == "sent"


def test_what_is_rolled_back_is_not_sent(smtp, teammate):
    with transaction.atomic():
        notify([teammate], "Ready", "/")
        transaction.set_rollback(True)
    run_jobs()
    assert not smtp.received


def test_a_secret_does_not_leave_by_mail(smtp, teammate):
    token = "ghp_" + "a1B2" * 9
    notify([teammate], f"Is {token} right?", "/")
    run_jobs()
    assert token not in smtp.received[0]["Subject"] + smtp.received[0].get_content()


def test_a_busy_server_is_tried_again_later(smtp, teammate):
    smtp.refusals = ["451 Not now"]
    notify([teammate], "Ready", "/")
    run_jobs()
    assert (smtp.received, Job.objects.get().state) == ([], "queued")
    let_time_pass()
    assert len(smtp.received) == 1


def test_a_server_that_stays_down_is_given_up_on_and_the_inbox_keeps_the_entry(smtp, teammate, settings, client_as):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_PORT = deaf.getsockname()[1]
        notify([teammate], "Ready to look at", "/")
        for _ in range(6):
            let_time_pass()
    job = Job.objects.get()
    assert (job.state, job.attempt) == ("failed", 5)
    inbox = client_as(teammate).get("/o/acme/inbox").text
    assert "Ready to look at" in inbox
    assert "Email failed" in inbox


@pytest.mark.parametrize("fault", ["refusal", "password", "no TLS", "hang-up"])
def test_a_final_or_uncertain_failure_is_not_tried_again(smtp, teammate, settings, fault):
    smtp.refusals, smtp.hangs_up = ["550 No such user"] * (fault == "refusal"), fault == "hang-up"
    settings.EMAIL_HOST_PASSWORD += "!" * (fault == "password")
    settings.EMAIL_USE_TLS = fault == "no TLS"
    notify([teammate], "Ready", "/")
    run_jobs()
    assert (Job.objects.get().state, teammate.notifications.get().email) == ("failed", "failed")
    Job.objects.update(state="queued")
    run_jobs()
    assert len(smtp.received) == (fault == "hang-up")


def test_the_doctor_signs_in_to_the_mail_server(smtp, settings, db):
    assert check_email().health == Health.OK
    settings.EMAIL_HOST_PASSWORD = "wrong"
    assert "535" in check_email().text


def test_a_member_can_turn_email_off(smtp, teammate, owner, client_as):
    client_as(teammate).post("/o/acme/inbox/email")
    notify(owner.organization.memberships.all(), "Ready", "/")
    run_jobs()
    assert smtp.subjects == [("owner@example.com", "[QUAD] Ready")]
    assert teammate.notifications.exists()


def test_opening_a_notification_reads_it_and_only_its_owner_may(teammate, owner, client_as):
    notify([teammate, teammate], "Ready", "/o/acme/tickets")
    url = f"/o/acme/inbox/{teammate.notifications.first().pk}"
    assert client_as(owner).get(url).status_code == 404
    assert client_as(teammate).get(url).url == "/o/acme/tickets"
    assert [notification.is_read for notification in teammate.notifications.all()] == [True, False]


def test_a_question_goes_to_whoever_asked_for_the_work_or_else_to_maintainers(smtp, teammate, maintainer, monkeypatch):
    kind = JobKind("test.asks", Queue.BATCH, Role.DEVELOPER, lambda job: job.ask("size", "Split it?"))
    monkeypatch.setitem(KINDS, kind.name, kind)
    job = start_job(kind, by=teammate, title="Implement SHOP-1", subject="")
    run_jobs()
    start_job(kind, by=teammate.organization, title="Follow up", subject="")
    run_jobs()
    assert smtp.subjects == [
        ("teammate@example.com", "[QUAD] Implement SHOP-1 has a question: Split it?"),
        ("maintainer@example.com", "[QUAD] Follow up has a question: Split it?"),
    ]
    assert teammate.notifications.get().url == job.get_absolute_url()


def test_a_change_that_is_ready_for_review_is_mailed(smtp, api, model, ticket):
    model.reply("implement", THE_FIX)
    change_id = api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"]
    (message,) = smtp.received
    assert message["Subject"].strip().startswith("[QUAD] Ready for review: SHOP-1")
    assert change_id in message.get_content()


def test_old_notifications_and_their_jobs_are_removed(smtp, teammate):
    for text, days in (("read", 91), ("unread", 91), ("forgotten", 500)):
        notify([teammate], text, "/")
        then = timezone.now() - timedelta(days=days)
        Notification.objects.filter(text=text).update(created_at=then, is_read=text == "read")
    run_jobs()
    Job.objects.update(finished_at=timezone.now() - timedelta(days=8))
    remove_old_events()
    assert (Notification.objects.get().text, Job.objects.count()) == ("unread", 0)
