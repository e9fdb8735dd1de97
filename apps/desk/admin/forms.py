from typing import Any

from django import forms
from django.utils import timezone

from apps.billing.collection.models import Plan
from apps.desk.models import Note, Protection, Step
from kestrel.core.modeladmin import ReasonForm, day_field


def _evidence(help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 3, "cols": 60})
    return forms.CharField(max_length=Note.LONGEST, widget=widget, help_text=help_text)


class OfferForm(forms.Form):
    terms = forms.IntegerField(
        label="Monthly terms", min_value=2, max_value=Plan.MOST_TERMS, initial=6
    )


class StepForm(forms.Form):
    kind = forms.ChoiceField(
        label="Step",
        choices=[each for each in Step.Kind.choices if each[0] != Step.Kind.OFFER],
        initial=Step.Kind.CONTACT,
    )
    on = day_field("Taken on", initial=timezone.localdate)
    evidence = _evidence("How, with whom, and what came of it.")


class SignalForm(forms.Form):
    on = day_field("Handed over on", initial=timezone.localdate)
    evidence = _evidence("To which municipality or portal, and its reference.")


class ProtectionForm(forms.Form):
    kind = forms.ChoiceField(label="Protection", choices=Protection.Kind.choices)
    evidence = _evidence("Who says so, and where that is filed. Leave out medical details.")
    last_day = day_field("Last day", required=False, help_text="Empty: until it is lifted.")


class DecisionForm(ReasonForm):
    contracts = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    on = day_field("First day without supply")
    field_order = ["contracts", "on"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["contracts"].choices = self.initial.get("choices", [])  # type: ignore[attr-defined]


class PrintForm(forms.Form):
    post_on = day_field(
        "To post on", initial=timezone.localdate, help_text="The letters bear this date."
    )
    both_sides = forms.BooleanField(
        label="Print on both sides",
        required=False,
        help_text="Adds blank pages, so that each letter and invoice starts on a new sheet.",
    )


class PostedForm(forms.Form):
    on = day_field("Posted on", initial=timezone.localdate)
