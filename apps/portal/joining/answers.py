"""What a visitor has told us so far, and what follows from it.

A draft keeps each step as it was typed, right or wrong, and the forms judge it anew on each
request. So a step that has gone stale, such as a start date that has passed, is asked again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import msgspec
from django.forms import Form
from django.utils.translation import gettext as _

from apps.billing.queries import Home, Line, OwnYear, Quote, quote
from apps.contracts.models import Commodity, Customer, Product
from apps.contracts.queries import products_to_sign
from apps.contracts.schemas import CustomerIn
from apps.contracts.schemas.fields import Address
from apps.metering.queries import Direction
from apps.portal.joining import forms
from apps.portal.models import Draft
from apps.switching.schemas import SignUpIn, SupplyIn

STEPS = ["address", "use", "products", "details"]
# Where a draft keeps what a meter file came to on each product.
OWN_YEAR = "own_year"


@dataclass(frozen=True)
class Answers:
    draft: Draft
    today: date

    def form(self, step: str) -> Form:
        """Only once the steps before it are sound."""
        form: Form = getattr(self, step)
        return form

    def given(self, step: str) -> dict[str, Any]:
        """The values of a step that is sound."""
        form = self.form(step)
        return form.cleaned_data if form.is_valid() else {}

    def first_open_step(self, before: str) -> str | None:
        earlier = STEPS[: STEPS.index(before)] if before in STEPS else STEPS
        return next((step for step in earlier if not self.form(step).is_valid()), None)

    @cached_property
    def address(self) -> forms.AddressForm:
        form = forms.AddressForm(self._typed("address"), today=self.today)
        if form.is_valid() and not products_to_sign(form.cleaned_data["starts_on"]):
            form.add_error("starts_on", _("We have no prices for that day yet."))
        return form

    @cached_property
    def use(self) -> forms.UseForm:
        return forms.UseForm(self._typed("use"), commodities=list(self.on_offer))

    @cached_property
    def products(self) -> forms.ProductsForm:
        wanted = {commodity: self.on_offer[commodity] for commodity in self.homes}
        return forms.ProductsForm(self._typed("products"), products=wanted)

    @cached_property
    def details(self) -> forms.DetailsForm:
        return forms.DetailsForm(
            self._typed("details"), commodities=list(self.homes), household=self.is_household
        )

    @property
    def starts_on(self) -> date:
        day: date = self.given("address")["starts_on"]
        return day

    @property
    def is_household(self) -> bool:
        return not self.given("address")["business"]

    @cached_property
    def on_offer(self) -> dict[str, list[Product]]:
        found = list(products_to_sign(self.starts_on))
        each = {name: [x for x in found if x.commodity == name] for name in Commodity.values}
        return {name: products for name, products in each.items() if products}

    @cached_property
    def homes(self) -> dict[str, Home]:
        return forms.homes_in(self.given("use"), household=self.is_household)

    @cached_property
    def chosen(self) -> list[Quote]:
        codes = self.given("products")
        return [
            self.quote(next(x for x in self.on_offer[commodity] if x.code == codes[commodity]))
            for commodity in self.homes
        ]

    def quote(self, product: Product) -> Quote:
        """On the visitor's own year, for as long as nothing has changed since their upload."""
        typical = self._rated(product)
        kept = self.draft.answers.get(OWN_YEAR, {}).get(product.code)
        if not kept or kept["in_place_of"] != _plain(typical.lines):
            return typical
        return replace(typical, lines=msgspec.convert(kept["lines"], list[Line]), is_own_year=True)

    def use_from(self, years: Sequence[OwnYear]) -> dict[str, str]:
        """The answers of the step `use`, with these years' totals in place of what was said."""
        totals = {name: [x.yearly_use, x.yearly_export] for name, x in self.homes.items()}
        for own in years:
            both = (Direction.IMPORT, Direction.EXPORT)
            totals[own.commodity] = [round(own.yearly(each) / 1000) for each in both]
        taken, fed_in = totals.get(Commodity.ELECTRICITY, [None, None])
        said = {"taken": taken, "fed_in": fed_in, "gas": totals.get(Commodity.GAS, [None])[0]}
        typed = {name: str(amount) for name, amount in said.items() if amount is not None}
        return {**self.draft.answers["use"], **typed, "how": "known", "solar": "on" * bool(fed_in)}

    def with_use(self, use: dict[str, str]) -> "Answers":
        return replace(self, draft=Draft(answers=self.draft.answers | {"use": use}))

    def priced_on(self, own: OwnYear) -> dict[str, Any]:
        """What is kept of a meter file: the lines that it gives on each product."""
        return dict(self.draft.answers.get(OWN_YEAR, {})) | {
            product.code: {
                "lines": _plain(self._rated(product, own).lines),
                "in_place_of": _plain(self._rated(product).lines),
            }
            for product in self.on_offer[own.commodity]
        }

    def sign_up(self, *, consent: bool, language: str) -> SignUpIn:
        place, details = self.given("address"), self.given("details")
        customer = CustomerIn(
            name=details["name"],
            email=details["email"],
            phone=details["phone"] or None,
            chamber_of_commerce=details.get("chamber_of_commerce") or None,
            kind=Customer.Kind.HOUSEHOLD if self.is_household else Customer.Kind.BUSINESS,
            language=Customer.Language(language),
            iban=details["iban"],
            bic=details["bic"] or None,
            mandate_signed_on=self.today,
        )
        supplies = [
            SupplyIn(
                product=each.product.code,
                ean=details[f"{each.product.commodity}_ean"] or None,
                yearly_use=each.yearly_use,
                yearly_export=each.yearly_export or None,
                instalment=each.instalment,
            )
            for each in self.chosen
        ]
        return SignUpIn(
            customer=customer,
            address=Address(**{name: place[name] for name in Address.model_fields}),
            starts_on=self.starts_on,
            reason=place["reason"],
            supplies=supplies,
            quarter_hour_consent=consent,
        )

    def _typed(self, step: str) -> dict[str, str] | None:
        typed: dict[str, str] | None = self.draft.answers.get(step)
        return typed

    def _rated(self, product: Product, own: OwnYear | None = None) -> Quote:
        home = replace(self.homes[product.commodity], own_year=own)
        return quote(product, home, starts_on=self.starts_on, today=self.today)


def _plain(lines: list[Line]) -> Any:
    return msgspec.json.decode(msgspec.json.encode(lines))
