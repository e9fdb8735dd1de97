"""Billing contracts: all that is due on them, in one transaction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.billing import bulk, queries
from apps.billing.cycle.drafts import Draft, OldCharges, Rules
from apps.billing.models import BilledDays, Hold, Invoice, Supplier
from apps.billing.models.runs import Amount, Held
from apps.billing.operations.issuing import NewInvoice, due_date, issue, save_years
from apps.billing.operations.rebills import follow_credit_notes, with_credit_notes
from apps.billing.operations.snapshots import Snapshots, basis_of
from apps.billing.queries.plans import BillingPlan, closing_of, plans_for
from apps.billing.rating.lines import ZERO
from apps.billing.rating.terms import CannotRate
from apps.billing.sharing import pools
from apps.contracts.models import Ending
from apps.contracts.operations import lock_contract, lock_contracts, set_instalments
from apps.contracts.queries import contracts
from kestrel.core.refusals import Conflict
from kestrel.core.sql import one_of
from kestrel.mail.operations import send_template


class NoSupplier(CannotRate):
    def __init__(self) -> None:
        super().__init__(
            "The supplier's own details are missing, and every invoice must state them."
            " Enter them under Supplier in the admin, or with PUT /supplier in the API."
        )


class EndedBeforeTakeover(CannotRate):
    def __init__(self, contract_id: str) -> None:
        super().__init__(
            f"{contract_id} ends before the settlement year in which it was taken over, so its"
            " final invoice is for the previous system to issue."
        )


class EndingRevoked(Conflict):
    pass


class NotEndedYet(Conflict):
    pass


@dataclass
class BillingResult:
    issued: int = 0
    total: Decimal = ZERO
    held: list[Held] = field(default_factory=list)
    amounts: list[Amount] = field(default_factory=list)

    def __add__(self, other: "BillingResult") -> "BillingResult":
        return BillingResult(
            self.issued + other.issued,
            self.total + other.total,
            self.held + other.held,
            self.amounts + other.amounts,
        )


Outcome = BillingResult  # its released name


@transaction.atomic
def bill_contracts(
    contract_ids: Collection[str],
    *,
    until: date,
    now: datetime,
    dry_run: bool = False,
    old_charges: OldCharges = OldCharges.WAIT,
) -> BillingResult:
    """Nothing is due after today, whatever `until` says. A dry run locks and writes nothing."""
    today = timezone.localdate(now)
    found = contracts().filter(pk__in=contract_ids) if dry_run else lock_contracts(contract_ids)
    plans = plans_for(list(found), until=min(until, today), rules=_rules(today, old_charges))
    supplier = queries.supplier()
    if supplier is None:
        plans = [_without_supplier(plan) for plan in plans]
    held = [
        Held(plan.contract.pk, plan.holds[0].code, " ".join(dict.fromkeys(map(str, plan.holds))))
        for plan in plans
        if plan.holds
    ]
    amounts = [
        Amount(plan.contract.pk, len(plan.drafts), sum((x.total for x in plan.drafts), ZERO))
        for plan in plans
        if plan.drafts
    ]
    total = sum((each.total for each in amounts), ZERO)
    if not dry_run:
        freed = set(contract_ids) - {each.contract for each in held}
        Hold.objects.filter(pk__in=one_of(freed)).delete()
        note_holds(held, now=now)
        credited = with_credit_notes(contract_ids)
        _carry_out(plans, supplier, today)
        follow_credit_notes(credited, held={h.contract for h in held}, until=until, today=today)
    return BillingResult(sum(each.invoices for each in amounts), total, held, amounts)


@transaction.atomic
def issue_final_invoice(ending: Ending, *, now: datetime) -> Invoice:
    """The ending's one closing invoice, issued now unless it has it already.

    Settlements and corrections that were due before it are issued first. A hold is raised.
    """
    contract, today = lock_contract(ending.contract_id), timezone.localdate(now)
    closing_invoice = queries.invoices().filter(ending=ending)
    if existing := closing_invoice.first():
        return existing
    if not Ending.objects.filter(pk=ending.pk, revoked_at=None).exists():
        raise EndingRevoked(f"{contract} no longer ends on {ending.ends_on}.")
    if ending.ends_on > today:
        raise NotEndedYet(f"{contract} does not end until {ending.ends_on}.")
    if (supplier := queries.supplier()) is None:
        raise NoSupplier
    closing = closing_of(ending)
    [plan] = plans_for([contract], until=today, rules=_rules(today), closing=closing)
    if not any(draft.closes for draft in plan.drafts):
        raise plan.holds[-1] if plan.holds else EndedBeforeTakeover(contract.pk)
    if not plan.holds:
        Hold.objects.filter(pk=contract.pk).delete()
    credited = with_credit_notes([contract.pk])
    _carry_out([plan], supplier, today)
    held = [contract.pk] if plan.holds else []
    follow_credit_notes(credited, held=held, until=today, today=today)
    return closing_invoice.get()


def note_holds(held: Sequence[Held], *, now: datetime) -> None:
    bulk.insert(
        Hold,
        [
            {"contract_id": h.contract, "code": h.code, "reason": h.reason, "since": now}
            for h in held
        ],
        "ON CONFLICT (contract_id) DO UPDATE SET code = excluded.code, reason = excluded.reason",
    )


def _rules(today: date, old_charges: OldCharges = OldCharges.WAIT) -> Rules:
    threshold = settings.KESTREL_CORRECTION_THRESHOLD
    return Rules(today=today, threshold=threshold, old_charges=old_charges)


def _without_supplier(plan: BillingPlan) -> BillingPlan:
    if not plan.drafts:
        return plan
    plan.account.instalment = plan.contract.instalment
    return BillingPlan(plan.contract, plan.account, holds=[NoSupplier(), *plan.holds])


def _carry_out(plans: Sequence[BillingPlan], supplier: Supplier | None, today: date) -> None:
    save_years([(plan.contract.pk, year) for plan in plans for year in plan.changed_years])
    proposed = {
        plan.contract.pk: plan.account.instalment
        for plan in plans
        if plan.account.instalment != plan.contract.instalment
    }
    if proposed:
        set_instalments(proposed)
    if supplier is None:
        return
    snapshots = Snapshots(supplier, plans, due_on=due_date(today), today=today)
    invoices = []
    for plan in plans:
        for draft in plan.drafts:
            if draft.takes_back:
                _take_back(plan, draft.takes_back.start)
            if draft.overruled is not None:
                _tell_of_overruling(plan, draft)
            closing = plan.account.closing if draft.closes else None
            invoices.append(
                NewInvoice(
                    contract=plan.contract,
                    kind=draft.kind,
                    year_starts_on=draft.year_starts_on,
                    period=draft.period,
                    lines=draft.lines,
                    vat=draft.vat,
                    statement=snapshots.statement(plan, draft),
                    basis=basis_of(plan.account.terms, draft),
                    days=draft.days,
                    ending_id=closing.ending_id if closing else None,
                )
            )
    pools.keep_for(each.basis for each in invoices)
    issue(invoices, today=today)


def _tell_of_overruling(plan: BillingPlan, draft: Draft) -> None:
    contract = plan.contract
    send_template(
        "instalment_overruled",
        key=f"instalment:{contract.pk}:{draft.year_starts_on}",
        customer=contract.customer,
        context={
            "chosen": draft.overruled,
            "amount": draft.next_instalment,
            "address": contract.connection.address_line,
        },
    )


def _take_back(plan: BillingPlan, day: date) -> None:
    rows = BilledDays.objects.filter(ean=plan.contract.connection_id, contract=plan.contract)
    rows.filter(starts_on__gte=day).delete()
    rows.filter(ends_on__gt=day).update(ends_on=day)
