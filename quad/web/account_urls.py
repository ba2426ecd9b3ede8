"""A person's ways in, which belong to no organization."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from quad.web.views import accounts, second_factor, sign_in, single_sign_on

urlpatterns = [
    path("sign-in", sign_in.SignIn.as_view(), name="sign_in"),
    path("sign-in/code", second_factor.enter_code, name="enter_code"),
    path("sign-in/to/<slug:org>", sign_in.meet_requirements, name="meet_requirements"),
    path("sign-out", LogoutView.as_view(), name="sign_out"),
    path("setup/<slug:token>", sign_in.setup, name="setup"),
    path("invitation/<slug:token>", sign_in.invitation, name="invitation"),
    path("reset/<slug:token>", sign_in.reset, name="reset"),
    path("accounts/two-factor", second_factor.set_up, name="set_up_second_factor"),
    path("accounts/two-factor/off", second_factor.turn_off, name="turn_off_second_factor"),
    path("accounts/recovery-codes", second_factor.recovery_codes, name="recovery_codes"),
    path("accounts/recovery-codes/new", second_factor.replace_recovery_codes, name="replace_recovery_codes"),
    path("accounts/new-secrets/hide", accounts.hide_new_secrets, name="hide_new_secrets"),
    # The first two are where django-allauth has them, which is what providers' guides assume.
    path("accounts/oidc/<slug:slug>/login/", single_sign_on.start, name="provider_sign_in"),
    path("accounts/oidc/<slug:slug>/login/callback/", single_sign_on.callback, name="provider_callback"),
    path("accounts/oidc/<slug:slug>/link/", single_sign_on.link, name="provider_link"),
    path("accounts/oidc/<slug:slug>/unlink/", single_sign_on.unlink, name="provider_unlink"),
]
