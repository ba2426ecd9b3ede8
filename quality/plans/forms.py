"""The plan as three tables of rows. Emptying a row removes it."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from quality.lenient import MAX_LINE_LENGTH
from quality.plans.plan import MAX_BUDGET_SECONDS, MAX_ROWS, Kind, Level, Plan

BLANK_ROWS = 2


def _text(label: str, **attributes: str) -> forms.CharField:
    widget = forms.TextInput({"aria-label": label, "placeholder": label, **attributes})
    return forms.CharField(required=False, max_length=MAX_LINE_LENGTH, widget=widget)


def _choice(label: str, choices: list[Any]) -> forms.ChoiceField:
    return forms.ChoiceField(choices=choices, initial=choices[0][0], widget=forms.Select({"aria-label": label}))


class FlowForm(forms.Form):
    text = _text("What a user does")
    budget_seconds = forms.FloatField(
        required=False,
        min_value=0.001,
        max_value=MAX_BUDGET_SECONDS,
        widget=forms.NumberInput({"aria-label": "Time budget in seconds", "placeholder": "Seconds"}),
    )


class CriterionForm(forms.Form):
    kind = _choice("Kind", Kind.choices)
    text = _text("What must be true")


class PlannedTestForm(forms.Form):
    level = _choice("Level", Level.choices)
    name = _text("Name", **{"class": "mono"})
    checks = _text("What it checks")
    covers = _text("Criteria", placeholder="1, 2")

    def __init__(self, *args: Any, criteria_count: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.criteria_count = criteria_count

    def clean_covers(self) -> list[int]:
        numbers = re.findall(r"[^\s,;]+", self.cleaned_data["covers"])
        if not all(number.isdecimal() and 1 <= int(number) <= self.criteria_count for number in numbers):
            raise forms.ValidationError("List the numbers of criteria above, such as 1, 2.")
        return list(map(int, numbers))

    def clean(self) -> None:
        if self.cleaned_data.get("checks") and not self.cleaned_data.get("name") and not self.initial:
            self.add_error("name", "Give the test a name. That is how it is found among those that ran.")


def _rows(form: type[forms.Form], prefix: str, data: QueryDict | None, initial: list[Any], **given: Any) -> Any:
    rows = forms.formset_factory(form, extra=BLANK_ROWS, max_num=MAX_ROWS, absolute_max=MAX_ROWS, validate_max=True)
    return rows(data, initial=initial, prefix=prefix, form_kwargs=given)


class PlanForm:
    def __init__(self, plan: Plan, data: QueryDict | None) -> None:
        shown = plan.model_dump(mode="json")
        tests = [test | {"covers": ", ".join(map(str, test["covers"]))} for test in shown["tests"]]
        self.flows = _rows(FlowForm, "flows", data, shown["flows"])
        self.criteria = _rows(CriterionForm, "criteria", data, shown["criteria"])
        self.tests = _rows(PlannedTestForm, "tests", data, tests, criteria_count=self.criteria.total_form_count())

    def is_valid(self) -> bool:
        return forms.all_valid([self.flows, self.criteria, self.tests])

    @property
    def plan(self) -> Plan:
        return Plan(flows=self.flows.cleaned_data, criteria=self.criteria.cleaned_data, tests=self.tests.cleaned_data)
