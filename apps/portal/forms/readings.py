from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.contracts.models import Commodity, Contract
from apps.metering.models import CustomerReading
from apps.metering.queries import Display
from kestrel.core import notation
from kestrel.core.forms.fields import PlainDecimalField
from kestrel.core.periods import DAY

ELECTRICITY = {
    "import_off_peak": _("Used, off-peak (1.8.1)"),
    "import_normal": _("Used, normal (1.8.2)"),
    "export_off_peak": _("Fed in, off-peak (2.8.1)"),
    "export_normal": _("Fed in, normal (2.8.2)"),
}
GAS = {"m3": _("Gas (m³)")}
MOST_DAYS_BACK = 366 * DAY


class ReadingForm(forms.Form):
    """Its fields are named as in metering's `Registers`. Those of the `latest` are required."""

    def __init__(
        self,
        data: Any,
        *,
        contract: Contract,
        latest: Sequence[Display],
        last_sent: CustomerReading | None,
        today: date,
    ) -> None:
        super().__init__(data)
        self.first, self.last = today - MOST_DAYS_BACK, min(today, contract.ends_on or today)
        self.fields["read_on"] = forms.DateField(
            label=_("Read on"),
            required=False,
            initial=self.last,
            widget=forms.DateInput({"type": "date", "max": self.last}, format="%Y-%m-%d"),
        )
        required = {"m3", "import_normal"} | {f"{each.direction}_normal" for each in latest}
        required |= {f"{each.direction}_off_peak" for each in latest if each.off_peak is not None}
        self.labels = GAS if contract.connection.commodity == Commodity.GAS else ELECTRICITY
        for name, label in self.labels.items():
            self.fields[name] = PlainDecimalField(
                label=label,
                required=name in required,
                min_value=Decimal(),
                max_value=999_999_999,
                max_digits=12,
                decimal_places=3,
            )
        if last_sent:
            day = notation.day(last_sent.day)
            self.fields["replaces_last"] = forms.BooleanField(
                label=_("My reading of %(day)s was wrong: replace it with this one") % {"day": day},
                required=False,
            )

    def reading(self) -> dict[str, Any]:
        """A meter with a single counter has it in the field for normal."""
        data = self.cleaned_data
        given = {name: data[name] for name in self.labels if data[name] is not None}
        for direction in ("import", "export"):
            if f"{direction}_normal" in given and f"{direction}_off_peak" not in given:
                given[f"{direction}_total"] = given.pop(f"{direction}_normal")
        replaces_last = data.get("replaces_last", False)
        return {"registers": given, "read_on": data["read_on"], "replaces_last": replaces_last}

    def clean_read_on(self) -> date:
        day: date = self.cleaned_data["read_on"] or self.last
        if day < self.first:
            raise forms.ValidationError(
                _("That is over a year ago. Check the date, or contact us.")
            )
        return day

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("export_off_peak") is not None and given.get("export_normal", 0) is None:
            self.add_error("export_normal", self.fields["export_normal"].error_messages["required"])
