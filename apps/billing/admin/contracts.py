"""What billing adds to the pages of contracts, products, connections and grid fees: the money."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Q, QuerySet, Sum
from django.http import HttpRequest
from django.utils import timezone

from apps.billing import queries
from apps.billing.admin.consequences import counted, how_far, of_due, of_new_extras, of_new_terms
from apps.billing.models import Invoice
from apps.billing.queries import effects
from apps.contracts.models import Connection, Contract, Move, SharedGridFee
from apps.contracts.queries import standing_endings
from kestrel.core import notation
from kestrel.core.forms import Consequence, rehearsing
from kestrel.core.modeladmin import Extension, consequence_of, extends, panel

Act = Callable[[], Any]

# An instalment is unusual beyond this many times the advised one, or below that share of it.
USUAL_FACTOR = 4
LEAST_COMPARED = Decimal(50)
LONGEST_USUAL_TERM_DAYS = 5 * 366


@extends(Contract)
class ContractInMoney(Extension):
    @consequence_of("add")
    def signing(self, request: HttpRequest, before: None, act: Act) -> Consequence:
        contract = act()
        said = how_far(contract.starts_on) + _invoices([contract.pk])
        return said + _fixed_term(contract) + _instalment(contract) + of_new_extras(contract)

    @consequence_of("save")
    def changing(self, request: HttpRequest, before: Contract, act: Act) -> Consequence:
        known = set(before.extras.values_list("pk", flat=True))
        said = of_new_terms(Contract.objects.filter(pk=before.pk), act)
        said += of_new_extras(before, known)
        contract = Contract.objects.get(pk=before.pk)
        if contract.fixed_until != before.fixed_until:
            said += _fixed_term(contract)
        if contract.instalment != before.instalment:
            said += _instalment(contract) + _invoices([contract.pk])
        return said

    @consequence_of("change_invoicing")
    def switching(
        self, request: HttpRequest, before: Contract, act: Act, **values: Any
    ) -> Consequence:
        act()
        contract = Contract.objects.get(pk=before.pk)
        return _days_in(values) + _invoices([contract.pk]) + _instalment(contract)

    @consequence_of("end")
    def giving_notice(
        self, request: HttpRequest, before: Contract, act: Act, **values: Any
    ) -> Consequence:
        said = self._ending(before, act, values)
        if not before.customer.reminders.filter(item__open__gt=0).exists():
            return said
        return said + Consequence(
            "This customer is in arrears. Go on only if they themselves gave notice or switch:"
            " ending supply for debt is done under Arrears.",
            unusual=True,
        )

    @consequence_of("reopen", "cancel", "void", "change_product", "move_house")
    def ending(
        self, request: HttpRequest, before: Contract, act: Act, **values: Any
    ) -> Consequence:
        return self._ending(before, act, values)

    def _ending(self, before: Contract, act: Act, values: dict[str, Any]) -> Consequence:
        act()
        own = Contract.of_any_status.filter(customer=before.customer_id)
        there = list(own.filter(connection=before.connection_id).values_list("pk", flat=True))
        fixed_until = values.pop("fixed_until", None)
        said = _days_in(values) + _invoices(there)
        if fixed_until:
            said += how_far(fixed_until, usual_ahead=LONGEST_USUAL_TERM_DAYS)
        if contract := Contract.objects.filter(pk=before.pk).first():
            said += _last_invoice(contract)
        elif before.kept_from > before.starts_on:
            said += _billed_elsewhere(before)
        return said

    @panel("admin/billing/no_instalment.html")
    def no_instalment(self, request: HttpRequest, contract: Contract) -> dict[str, Any] | None:
        lacks_one = contract.instalment is None and contract.status == Contract.Status.SIGNED
        return {"text": text} if lacks_one and (text := _instalment(contract).text) else None


@extends(Move)
class MoveInMoney(Extension):
    @consequence_of("change")
    def changing(self, request: HttpRequest, move: Move, act: Act, **values: Any) -> Consequence:
        act()
        return _days_in(values)

    @consequence_of("undo")
    def undoing(self, request: HttpRequest, move: Move, act: Act, **values: Any) -> Consequence:
        finals = queries.invoices().filter(ending__in=move.legs.values("ending"), credit_note=None)
        return _credits(finals)


@extends(Connection)
class ConnectionInMoney(Extension):
    @consequence_of("save")
    def repricing(self, request: HttpRequest, connection: Connection, act: Act) -> Consequence:
        return of_new_terms(Contract.objects.filter(connection=connection), act)


@extends(SharedGridFee)
class GridFeeInMoney(Extension):
    @consequence_of("add", "save", "delete")
    def repricing(self, request: HttpRequest, fee: SharedGridFee | None, act: Act) -> Consequence:
        if fee is None:  # Only the stored row has its operator and capacity in their clean form.
            with rehearsing(request):
                fee = act()
        alike = Q(connection__grid_operator=fee.grid_operator, connection__capacity=fee.capacity)
        return of_new_terms(Contract.objects.filter(alike, connection__own_grid_fees=False), act)


def _days_in(values: dict[str, Any]) -> Consequence:
    days = sorted({each for each in values.values() if isinstance(each, date)})
    return sum(map(how_far, days), Consequence(""))


def _fixed_term(contract: Contract) -> Consequence:
    if contract.fixed_until is None:
        return Consequence("")
    return how_far(contract.fixed_until, usual_ahead=LONGEST_USUAL_TERM_DAYS)


def _invoices(contract_ids: list[str]) -> Consequence:
    today = timezone.localdate()
    due = effects.due_on(contract_ids, until=today, today=today)
    credits = _credits(effects.awaiting_credit(contract_ids))
    return credits if credits.text and not due.count else credits + of_due(due)


def _credits(invoices: QuerySet[Invoice]) -> Consequence:
    if not (count := invoices.count()):
        return Consequence("")
    total = notation.euros(invoices.aggregate(sum=Sum("total"))["sum"])
    return Consequence(
        f"The customer gets {counted(count, 'credit note')} for {total} in all. Days that are "
        "still supplied are billed again.",
        unusual=count > 1,
    )


def _billed_elsewhere(voided: Contract) -> Consequence:
    return Consequence(
        f"What another system invoiced before {notation.day(voided.kept_from)} is not credited. "
        "Take the right contract over with those instalments, so that its settlement deducts them.",
        unusual=True,
    )


def _last_invoice(contract: Contract) -> Consequence:
    said = Consequence("")
    if ending := standing_endings([contract.pk]).get(contract.pk):
        advice = _advice(contract)
        if advice and advice.year.end == ending.ends_on:
            amount = notation.euros(advice.expected_settlement, 0)
            said += Consequence(f"After instalments, its last invoice is expected at {amount}.")
        if fee := queries.exit_fee_for(ending):
            said += Consequence(f"The exit fee is {notation.euros(fee.total)}, with VAT.")
    return said


def _instalment(contract: Contract) -> Consequence:
    if not (advice := _advice(contract)):
        return Consequence("")
    advised = notation.euros(advice.advised)
    if contract.instalment is None:
        return Consequence(
            f"It has no instalment, so nothing is billed until {notation.day(advice.year.end)}. "
            f"We propose {advised} a month.",
            proposes={"instalment": str(advice.advised)},
        )
    highest = max(advice.advised, LEAST_COMPARED) * USUAL_FACTOR
    return Consequence(
        f"At {notation.euros(advice.instalment)} a month, the settlement of "
        f"{notation.day(advice.year.end)} is expected at "
        f"{notation.euros(advice.expected_settlement, 0)}. We propose {advised} a month.",
        unusual=advice.instalment > highest
        or 0 < advice.instalment * USUAL_FACTOR < advice.advised,
    )


def _advice(contract: Contract) -> queries.Advice | None:
    try:
        return queries.instalment_advice(contract, today=timezone.localdate())
    except queries.CannotRate:
        return None
