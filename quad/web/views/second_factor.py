"""Entering a code, and setting up the app. These are outside any organization, which may be closed until then."""

from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from quad.accounts import audit
from quad.accounts.models import User
from quad.accounts.sign_in import second_factor, sessions
from quad.accounts.sign_in.forms import CodeForm, FirstCodeForm
from quad.core.text import counted
from quad.web import new_secrets
from quad.web.forms import errors_shown_on
from quad.web.pages import next_url, signed_in_user, submitted
from quad.web.views.sign_in import needs_recent_sign_in


@never_cache
@login_not_required
def enter_code(request: HttpRequest) -> HttpResponse:
    """The second step of signing in. A session that began before the app was set up can also catch up here."""
    pending = sessions.pending_sign_in(request)
    if not (pending and (user := pending.user())):
        if not request.user.is_authenticated:
            if pending:
                messages.error(request, "That took over ten minutes. Sign in again.")
            return redirect_to_login(pending.next_url if pending else next_url(request))
        pending, user = None, signed_in_user(request)
    destination = pending.next_url if pending else next_url(request)
    if (authenticator := second_factor.authenticator_of(user)) is None:
        return redirect(destination)
    form = CodeForm(submitted(request), user=user)
    if not form.is_valid():
        return render(request, "quad/accounts/enter_code.html", {"form": form, "email": user.email})
    form.authenticator.record_usage()
    if pending:
        sessions.log_in(request, user, pending.identity_id)
    sessions.note_second_factor(request, authenticator)
    if form.authenticator != authenticator:
        audit.record_for(user, "recovery_code.used")
        left = counted(len(second_factor.unused_recovery_codes(user)), "recovery code")
        messages.success(request, f"You have {left} left. If your phone is gone, set up a new one under Your account.")
    return redirect(destination)


def _show_recovery_codes(request: HttpRequest, user: User) -> HttpResponse:
    page = reverse("recovery_codes")
    new_secrets.hide(request, page)
    new_secrets.show(request, page, "Recovery codes", "\n".join(second_factor.unused_recovery_codes(user)))
    return redirect(f"{page}?{urlencode({'next': next_url(request)})}")


@never_cache
@needs_recent_sign_in
def set_up(request: HttpRequest) -> HttpResponse:
    user, form = signed_in_user(request), FirstCodeForm(submitted(request))
    if form.is_valid():
        with errors_shown_on(form):
            sessions.note_second_factor(request, second_factor.set_up(request, user=user, **form.cleaned_data))
            return _show_recovery_codes(request, user)
    secret = second_factor.secret_to_set_up(request)
    context = {
        "form": form,
        "qr_code": second_factor.qr_code(user, secret),
        "secret": " ".join(secret[start : start + 4] for start in range(0, len(secret), 4)),
        "replaces": second_factor.authenticator_of(user) is not None,
        "next": next_url(request),
    }
    return render(request, "quad/accounts/set_up_second_factor.html", context)


@never_cache
def recovery_codes(request: HttpRequest) -> HttpResponse:
    unused = second_factor.unused_recovery_codes(signed_in_user(request))
    codes = next(new_secrets.shown_on(request, request.path, lambda shown: shown.split() == unused), None)
    if codes is None:
        return redirect(next_url(request))
    return render(request, "quad/accounts/recovery_codes.html", {"codes": codes.value, "next": next_url(request)})


@require_POST
@needs_recent_sign_in
def replace_recovery_codes(request: HttpRequest) -> HttpResponse:
    second_factor.replace_recovery_codes(signed_in_user(request))
    return _show_recovery_codes(request, signed_in_user(request))


@require_POST
@needs_recent_sign_in
def turn_off(request: HttpRequest) -> HttpResponse:
    second_factor.turn_off(signed_in_user(request))
    messages.success(request, "Two-factor authentication is off.")
    return redirect(next_url(request))
