"""One form for each step. None of them looks up who is a customer."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.billing.queries import Home
from apps.contracts.models import Commodity, Product
from apps.contracts.queries import capacities_with_fees, is_outside_the_eea, listed_bic
from apps.contracts.schemas import fields as codes
from apps.portal.forms.account import PhoneField
from apps.portal.forms.fields import Text, Volume, choice, day_field
from apps.portal.joining.guessing import guess
from kestrel.core.periods import DAY, add_months

ELECTRICITY, GAS = Commodity.ELECTRICITY.value, Commodity.GAS.value
USUAL_NOTICE = 30 * DAY
AS_TYPED = {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "characters"}


def _postcode(text: str) -> str:
    if not (found := re.fullmatch(r"([1-9][0-9]{3})([A-Z]{2})", text.replace(" ", "").upper())):
        raise ValueError
    return f"{found[1]} {found[2]}"


def _house_number(text: str) -> str:
    if not text[0].isdecimal():
        raise ValueError
    return text


def _ean(label: Any) -> Text:
    wrong = _("An EAN has 18 digits.")
    attrs = {"inputmode": "numeric", "autocomplete": "off"}
    return Text(label, attrs=attrs, tidy=codes.checked(codes.Ean), wrong=wrong, required=False)


class AddressForm(forms.Form):
    postcode = Text(
        _("Postcode"),
        attrs={"autocomplete": "postal-code", "autocapitalize": "characters"},
        tidy=_postcode,
        wrong=_("A postcode looks like 1011 AB."),
    )
    number = Text(
        _("House number"),
        attrs={"autocomplete": "off"},
        max_length=20,
        tidy=_house_number,
        wrong=_("A house number looks like 12 or 12A."),
    )
    street = Text(_("Street"), attrs={"autocomplete": "off"}, max_length=200)
    city = Text(_("Town or city"), attrs={"autocomplete": "address-level2"}, max_length=200)
    reason = choice(
        _("What brings you here?"),
        [("switch", _("I am switching supplier")), ("move_in", _("I am moving in"))],
        initial="switch",
    )
    business = forms.BooleanField(label=_("It is for a business"), required=False)

    def __init__(self, data: Any, *, today: date) -> None:
        super().__init__(data)
        self.fields["starts_on"] = day_field(
            _("Start date"),
            today,
            add_months(today, 12),
            initial=today + USUAL_NOTICE,
            help_text=_("Most suppliers ask 30 days' notice. Moving in? Take the day of the keys."),
        )


class UseForm(forms.Form):
    wants = choice(_("What shall we supply?"))
    how = choice(
        _("Do you know your yearly use?"),
        [("guess", _("Help me guess")), ("known", _("I know it"))],
        initial="guess",
    )
    people = choice(
        _("How many people live there?"),
        [(1, "1"), (2, "2"), (3, "3"), (4, "4"), (5, "5+")],
        initial=2,
        required=False,
    )
    home = choice(
        _("What kind of home is it?"),
        [
            ("flat", _("Flat")),
            ("terraced", _("Terraced")),
            ("semi_detached", _("Corner or semi")),
            ("detached", _("Detached")),
        ],
        initial="terraced",
        required=False,
    )
    car = forms.BooleanField(label=_("I charge a car at home"), required=False)
    heat_pump = forms.BooleanField(label=_("I have a heat pump"), required=False)
    solar = forms.BooleanField(label=_("I have solar panels"), required=False)
    panels = Volume(
        _("Number of panels"),
        most=200,
        error_messages={"invalid": _("Enter a number, such as 10.")},
    )
    taken = Volume(
        _("Electricity in kWh a year"),
        most=500_000,
        help_text=_("All that you take from the grid, normal and off-peak together."),
    )
    fed_in = Volume(
        _("Feed-in in kWh a year"),
        most=500_000,
        help_text=_("What goes back into the grid, which is less than your panels make."),
    )
    gas = Volume(_("Gas in m³ a year"), most=170_000)
    grid_operator = forms.ChoiceField(label=_("Grid operator"), required=False)
    capacity = forms.ChoiceField(label=_("Capacity"), required=False)

    def __init__(self, data: Any, *, commodities: Sequence[str]) -> None:
        super().__init__(data)
        offered = [
            (wants, label)
            for wants, label in [
                (f"{ELECTRICITY} {GAS}", _("Electricity and gas")),
                (ELECTRICITY, _("Electricity only")),
                (GAS, _("Gas only")),
            ]
            if set(wants.split()) <= set(commodities)
        ]
        known, unknown = capacities_with_fees(), [("", _("I do not know"))]
        fuses = sorted({x for each in known.values() for x in each if not x.startswith("G")})
        fields: dict[str, Any] = self.fields
        fields["wants"].choices, fields["wants"].initial = offered, offered[0][0]
        fields["grid_operator"].choices = unknown + [(each, each) for each in known]
        fields["capacity"].choices = unknown + [(each, each) for each in fuses]
        self.knows_operators = bool(known)

    def clean(self) -> None:
        """Only what the visitor's choices leave in view is needed, or can be wrong."""
        given = self.cleaned_data
        wants, known = given.get("wants", "").split(), given.get("how") == "known"
        solar = ELECTRICITY in wants and given["solar"]
        in_view = {
            "people": not known,
            "home": not known,
            "panels": not known and solar,
            "taken": known and ELECTRICITY in wants,
            "fed_in": known and solar,
            "gas": known and GAS in wants,
        }
        for name, is_needed in in_view.items():
            if not is_needed:
                self.errors.pop(name, None)
                given[name] = 0
            elif name not in self.errors and given[name] in (None, ""):
                self.add_error(name, self.fields[name].error_messages["required"])


def homes_in(given: Mapping[str, Any], *, household: bool) -> dict[str, Home]:
    """What the values of a `UseForm` come to, by commodity."""
    taken, fed_in, gas = given["taken"], given["fed_in"], given["gas"]
    if given["how"] == "guess":
        about = {name: given[name] for name in ("home", "panels", "car", "heat_pump")}
        taken, fed_in, gas = guess(people=int(given["people"]), **about)
    same = {"grid_operator": given["grid_operator"], "household": household}
    homes = {
        ELECTRICITY: Home(
            yearly_use=taken, yearly_export=fed_in, capacity=given["capacity"], **same
        ),
        GAS: Home(yearly_use=gas, **same),
    }
    return {commodity: homes[commodity] for commodity in given["wants"].split()}


class MeterFileForm(forms.Form):
    file = forms.FileField(label=_("Your meter file"))


class ProductsForm(forms.Form):
    """A field for each commodity."""

    def __init__(self, data: Any, *, products: Mapping[str, Sequence[Product]]) -> None:
        super().__init__(data)
        labels = {ELECTRICITY: _("Electricity"), GAS: _("Gas")}
        for commodity, offered in products.items():
            self.fields[commodity] = choice(
                labels[commodity],
                [(each.code, each.name) for each in offered],
                initial=offered[0].code if len(offered) == 1 else None,
            )


class DetailsForm(forms.Form):
    name = Text(_("Full name"), attrs={"autocomplete": "name"}, max_length=200)
    email = forms.EmailField(
        label=_("E-mail address"),
        help_text=_("We send a link to it, to check that it is yours."),
        max_length=254,
        widget=forms.EmailInput({"autocomplete": "email"}),
    )
    phone = PhoneField(label=_("Telephone (optional)"), required=False, max_length=40)
    chamber_of_commerce = Text(
        _("Chamber of commerce number (optional)"),
        attrs={"inputmode": "numeric", "autocomplete": "off"},
        tidy=codes.checked(codes.ChamberOfCommerce),
        wrong=_("A chamber of commerce number has 8 digits."),
        required=False,
    )
    iban = Text(
        _("Account number (IBAN)"),
        attrs=AS_TYPED,
        tidy=codes.checked(codes.Iban),
        wrong=_("We cannot collect from that account. Check it for a typing mistake."),
    )
    bic = Text(
        _("BIC"),
        attrs=AS_TYPED,
        tidy=codes.checked(codes.Bic),
        wrong=_("We need your bank's BIC. It has 8 or 11 characters."),
        help_text=_(
            "Only for a bank outside the EU, such as in Switzerland or the United Kingdom."
        ),
        required=False,
    )
    mandate = forms.BooleanField(
        label=_("You may collect my invoices from this account"),
        error_messages={"required": _("Tick this to agree.")},
    )
    electricity_ean = _ean(_("EAN of the electricity connection"))
    gas_ean = _ean(_("EAN of the gas connection"))

    def __init__(self, data: Any, *, commodities: Sequence[str], household: bool) -> None:
        super().__init__(data)
        if household:
            del self.fields["chamber_of_commerce"]
        for commodity in {ELECTRICITY, GAS}.difference(commodities):
            del self.fields[f"{commodity}_ean"]

    def clean(self) -> None:
        given = self.cleaned_data
        iban = given.get("iban", "")
        if is_outside_the_eea(iban) and given.get("bic") == "" and not listed_bic(iban):
            self.add_error("bic", _("We need your bank's BIC. It has 8 or 11 characters."))
        if given.get("gas_ean") and given["gas_ean"] == given.get("electricity_ean"):
            self.add_error("gas_ean", _("Gas and electricity each have an EAN of their own."))
