from django import forms
from django.conf import settings

from agents.pull_requests.models import PullRequestPolicy


class PolicyForm(forms.Form):
    prepares_follow_ups = forms.BooleanField(
        label="Prepare follow-ups automatically",
        required=False,
        help_text="For comments from people with write access, red checks and conflicts on QUAD's own pull requests, "
        f"at most {settings.MAX_AUTOMATIC_FOLLOW_UPS} times each. Nothing is pushed until someone approves it.",
    )
    reviews = forms.ChoiceField(
        label="Pull requests to review as they open",
        choices=PullRequestPolicy.Reviews.choices,
        help_text="On a public repository, reviewing all of them lets anyone spend your budget.",
    )
