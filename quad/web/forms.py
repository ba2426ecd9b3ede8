from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from quad.core.errors import QuadError


class FormRenderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


@contextmanager
def errors_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, which keeps what the person typed."""
    try:
        yield
    except QuadError as error:
        field = error.details.get("field")
        form.add_error(field if field in form.fields else None, error.message)


def secret_input(**attributes: Any) -> forms.PasswordInput:
    """For keys and tokens, which a browser should not take for the person's own password."""
    return forms.PasswordInput({"autocomplete": "new-password", **attributes})
