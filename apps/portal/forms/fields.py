"""Fields that take what people really type, and say in their language what is wrong with it."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from kestrel.core import notation


class Text(forms.CharField):
    """One line, with single spaces. `tidy` gives the stored spelling, or raises a ValueError."""

    def __init__(
        self,
        label: StrOrPromise,
        *,
        attrs: dict[str, str],
        tidy: Callable[[str], str] = str,
        wrong: StrOrPromise = "",
        **options: Any,
    ) -> None:
        super().__init__(label=label, widget=forms.TextInput(attrs), **options)
        self.tidy, self.wrong = tidy, wrong

    def to_python(self, value: Any) -> str:
        text = " ".join(re.sub(r"[\x00-\x1f]", " ", value or "").split())
        try:
            return text and self.tidy(text)
        except ValueError:
            raise forms.ValidationError(self.wrong) from None


class Volume(forms.IntegerField):
    """Whole kWh or m³. 2.500 and 2,500 are both 2500, and decimals and a unit are dropped."""

    widget = forms.TextInput({"inputmode": "numeric", "autocomplete": "off"})
    default_error_messages = {"invalid": _("Enter a number, such as 2500.")}

    def __init__(self, label: StrOrPromise, *, most: int, **options: Any) -> None:
        super().__init__(label=label, required=False, **options)
        self.most = most

    def to_python(self, value: Any) -> int | None:
        if not (text := re.sub(r"\s|kwh|m[3³]", "", (value or "").lower())):
            return None
        found = re.fullmatch(r"(\d{1,3}(?:[.,]\d{3}){1,3}|\d{1,12})(?:[.,]\d{1,3})?", text)
        if not found:
            raise forms.ValidationError(self.error_messages["invalid"])
        if (amount := int(re.sub(r"\D", "", found[1]))) > self.most:
            said = _("That is more than %(most)s. Check it, or contact us.")
            raise forms.ValidationError(said % {"most": notation.number(self.most)})
        return amount


def day_field(label: StrOrPromise, first: date, last: date, **options: Any) -> forms.DateField:
    limits = {"first": notation.day(first), "last": notation.day(last)}
    outside = _("Choose a day from %(first)s to %(last)s, or contact us.") % limits
    return forms.DateField(
        label=label,
        validators=[MinValueValidator(first, outside), MaxValueValidator(last, outside)],
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        **options,
    )


def choice(label: StrOrPromise, choices: Any = (), **options: Any) -> forms.ChoiceField:
    """All in view, as radio buttons."""
    errors = dict.fromkeys(["required", "invalid_choice"], _("Choose one of these."))
    return forms.ChoiceField(
        label=label, choices=choices, widget=forms.RadioSelect, error_messages=errors, **options
    )
