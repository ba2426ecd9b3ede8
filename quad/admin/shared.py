"""Keeps two admins who have one page open from overwriting each other."""

from typing import Any

from django.http import HttpRequest

from quad.web.shared_forms import SharedForm


def shared(form: Any) -> Any:
    return type(form)(form.__name__, (SharedForm, form), {})


class KeepsOthersEdits:
    """For a model admin, and the rows of its inlines."""

    change_form_before_template = "admin/as_shown.html"

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)  # type: ignore[misc]
        return shared(form) if change else form

    def get_formsets_with_inlines(self, request: HttpRequest, obj: Any = None) -> Any:
        for formset, inline in super().get_formsets_with_inlines(request, obj):  # type: ignore[misc]
            formset.form = shared(formset.form)  # Both are new classes for each request.
            yield formset, inline
