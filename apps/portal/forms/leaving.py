from datetime import date
from typing import Any

from django import forms
from django.core.validators import MinValueValidator
from django.utils.translation import gettext_lazy as _


class LeavingForm(forms.Form):
    def __init__(self, data: Any, *, today: date) -> None:
        super().__init__(data, label_suffix="")
        self.fields["leave"] = forms.DateField(
            label=_("The first day without our supply"),
            validators=[MinValueValidator(today, _("Choose today or a later day."))],
            widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        )
