from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.contracts import queries as contracts
from apps.contracts.schemas import LegIn, MoveIn
from apps.portal.forms.fields import day_field
from apps.portal.queries.supplies import Supply

# A move that is further back changes bills that have long been sent, so staff look at it first.
MOST_DAYS_BACK = timedelta(days=90)
MOST_DAYS_AHEAD = timedelta(days=366)


class MoveDatesForm(forms.Form):
    def __init__(
        self,
        data: Any,
        *,
        today: date,
        initial: dict[str, Any] | None = None,
        has_left: bool = False,
    ) -> None:
        super().__init__(data, initial=initial)
        first, last = today - MOST_DAYS_BACK, today + MOST_DAYS_AHEAD
        for name, label, help_text in [
            ("move_out_on", _("Moving out on"), _("The first day that you no longer pay for.")),
            ("move_in_on", _("Moving in on"), _("It may be before you move out.")),
        ]:
            self.fields[name] = day_field(label, first, last, help_text=help_text)
        if has_left:
            del self.fields["move_out_on"]


class MoveForm(MoveDatesForm):
    """All that the customer has at one address moves together."""

    leaving = forms.ChoiceField(label=_("The address that you leave"))
    postcode = forms.CharField(label=_("New postcode"), max_length=20)
    number = forms.CharField(label=_("New house number"), max_length=20)
    end_the_rest = forms.BooleanField(
        label=_("End a contract that my new home has no connection for, such as gas"),
        help_text=_("Otherwise it goes on at the old address, and you keep paying for it."),
        required=False,
        initial=True,
    )

    def __init__(self, data: Any, *, supplies: Sequence[Supply], today: date) -> None:
        super().__init__(data, today=today)
        self.supplies = supplies
        addresses = dict.fromkeys(each.connection.address_line for each in supplies)
        self.fields["leaving"].choices = [(each, each) for each in addresses]  # type: ignore[attr-defined]
        if len(addresses) == len(supplies):
            del self.fields["end_the_rest"]
        self.order_fields(["leaving", "postcode", "number", "move_out_on", "move_in_on"])

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        there = list(contracts.connections_at(postcode=given["postcode"], number=given["number"]))
        self.legs, self.ends = [], []
        for supply in self.supplies:
            if supply.connection.address_line != given["leaving"]:
                continue
            alike = [each for each in there if each.commodity == supply.connection.commodity]
            if len(alike) == 1:
                self.legs.append(LegIn(contract=supply.contract.pk, new_ean=alike[0].ean))
            elif not alike and given.get("end_the_rest"):
                self.ends.append(supply.contract.pk)
        if not self.legs:
            raise forms.ValidationError(
                _("We cannot find one connection at that address. Check it, or contact us.")
            )

    def move(self) -> MoveIn:
        first, *others = self.legs
        dates = {name: self.cleaned_data[name] for name in ("move_out_on", "move_in_on")}
        return MoveIn(**dict(first), also=others, ends=self.ends, **dates)
