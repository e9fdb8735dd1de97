"""The words of a contract's PDF, in the active language."""

from collections.abc import Iterator, Sequence
from datetime import date

from django.conf import settings
from django.utils.translation import gettext as _

from apps.billing.documents.queries import Section, draw_sections
from apps.billing.queries import Quote, supplier
from apps.contracts.models import Contract, Customer
from apps.contracts.queries import consents, mandates
from apps.portal import wording
from apps.portal.offers import Offer
from kestrel.core.notation import day, euros, iban
from kestrel.core.periods import DAY


def draw_contract(
    signed: Sequence[tuple[Contract, Quote]], *, withdraw_until: date | None
) -> bytes:
    """One document for the contracts of one customer that were signed together."""
    customer = signed[0][0].customer
    sections = [
        _parties(customer, signed[0][0].signed_on),
        *(section for contract, quote in signed for section in _supply(contract, Offer(quote))),
        _payment(customer),
        *([_withdrawing(withdraw_until)] if withdraw_until else []),
    ]
    footer = ", ".join(contract.pk for contract, _quote in signed)
    return draw_sections(_("Your energy contract"), sections, footer=footer)


def _parties(customer: Customer, signed_on: date) -> Section:
    rows = [
        (_("Customer"), f"{customer.name}\n{customer.email}"),
        (_("Customer number"), customer.pk),
        (_("Agreed online on"), day(signed_on)),
    ]
    if us := supplier():
        registered = _("Chamber of commerce %(number)s") % {"number": us.chamber_of_commerce}
        lines = [
            us.name,
            us.address_line,
            " · ".join(filter(None, [us.email, us.phone])),
            registered,
        ]
        rows.insert(0, (_("Supplier"), "\n".join(lines)))
    return Section(_("Between"), facts=rows)


def _supply(contract: Contract, offer: Offer) -> Iterator[Section]:
    connection, quote, product = contract.connection, offer.quote, offer.product
    rows = [
        (_("Contract number"), contract.pk),
        (_("Address"), connection.address_line),
        ("EAN", connection.ean),
        (_("Grid operator"), connection.grid_operator),
        (_("First day"), day(contract.starts_on)),
        (_("Fixed up to and including"), day(contract.fixed_until - DAY))
        if contract.fixed_until
        else (_("Term"), _("No fixed term")),
        (_("Expected use"), offer.volumes),
    ]
    if contract.invoicing == Contract.Invoicing.YEARLY and contract.instalment is not None:
        rows.append(
            (_("Instalment"), _("%(amount)s a month") % {"amount": euros(contract.instalment)})
        )
    general = _("General terms: %(url)s") % {"url": product.terms_url} if product.terms_url else ""
    yield Section(
        f"{wording.commodity(connection)}: {product.name}",
        facts=[row for row in rows if row[1]],
        paragraphs=[
            each for each in (f"{offer.nature} {offer.leaving}", offer.terms, general) if each
        ],
    )
    for on in [contract.starts_on, *quote.tariff.changes_after(contract.starts_on)]:
        yield _prices(offer, on)
    yield Section(
        _("Expected cost of the first year"),
        amounts=[
            *((item.label, "; ".join(item.workings), euros(item.amount)) for item in offer.items),
            (_("VAT"), "", euros(quote.vat)),
        ],
        total=(_("Total"), "", euros(quote.total)),
        paragraphs=[
            " ".join(
                [
                    _("You pay for what you really use. Taxes and grid fees can change."),
                    *(f"{each}." for each in offer.caveats),
                ]
            )
        ],
        level=2,
    )


def _prices(offer: Offer, on: date) -> Section:
    tariff, rules = offer.quote.tariff, offer.product.rules
    per_unit = _("per %(unit)s") % {"unit": offer.unit}
    rows = []
    for price in tariff.prices_on(on):
        per = _("per day") if price.is_per_day else per_unit
        when = f"{per}, {price.window}" if price.window else per
        rows.append((price.label, when, euros(price.gross, 5)))
    notes = [_("What you pay includes VAT, and for usage also the energy tax of the first band.")]
    if rules.follows_market:
        notes.append(_("The market price comes on top."))
    if rules.has_windows:
        notes.append(_("Where times overlap, the first rate counts."))
    return Section(
        _("Prices from %(day)s") % {"day": day(on)},
        amounts=[*rows, *((each.label, each.gross, "") for each in tariff.extras_on(on))],
        paragraphs=[" ".join(notes)],
        level=2,
    )


def _payment(customer: Customer) -> Section:
    rows = [(_("Payment"), _("Bank transfer"))]
    if mandate := mandates([customer.pk]).get(customer.pk):
        us = supplier()
        rows = [
            (_("Direct debit"), iban(mandate.iban)),
            (_("Mandate"), mandate.reference),
            (_("Creditor id"), us.creditor_id if us else ""),
        ]
    reading = _("Every quarter of an hour") if consents([customer.pk]) else _("Once a day")
    rows.append((_("Meter readings"), reading))
    return Section(_("Payment and meter data"), facts=[row for row in rows if row[1]])


def _withdrawing(until: date) -> Section:
    text = _(
        "Up to and including %(day)s you can withdraw, free of charge and without giving a reason."
        " Choose Withdraw under Account at %(url)s, or tell us in any other way. If supply has"
        " begun by then, you pay only for those days."
    )
    values = {"day": day(until), "url": settings.KESTREL_URL}
    return Section(_("Changed your mind?"), paragraphs=[text % values])
