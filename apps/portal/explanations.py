"""What the lines of the statement mean, for someone who is no accountant."""

from django.utils.translation import gettext_lazy as _

from apps.billing.collection.queries import Debt, Position
from apps.billing.ledger.models import INVOICED, Kind
from apps.billing.ledger.queries import StatementLine
from apps.billing.models import Invoice
from kestrel.core.notation import euros

ENTRIES: dict[str, object] = {
    Kind.INVOICE: _("Invoice"),
    Kind.CREDIT_NOTE: _("Credit note"),
    Kind.TAKEN_OVER: _("Carried over"),
    Kind.PAYMENT: _("Your payment"),
    Kind.RETURN: _("Returned payment"),
    Kind.REFUND: _("Refund"),
    Kind.GOODWILL: _("Goodwill credit"),
    Kind.WRITE_OFF: _("Written off"),
}

TAKEN_BACK: dict[str, object] = {
    Kind.GOODWILL: _("Goodwill credit taken back"),
    Kind.WRITE_OFF: _("Write-off taken back"),
}


def entry_label(line: StatementLine) -> object:
    labels = ENTRIES | TAKEN_BACK if line.amount > 0 else ENTRIES
    return labels.get(line.kind, _("Correction"))


def invoice_state(invoice: Invoice, own: Position) -> tuple[object, str]:
    """A few words, and the tone to show them in."""
    if invoice.is_credited:
        return _("Credited"), ""
    if debt := next((debt for debt in own.debts if debt.reference == invoice.number), None):
        return _debt_state(debt, own)
    for credit in own.credits:
        if credit.entry.reference == invoice.number and credit.entry.kind in INVOICED:
            return _("To receive") if own.left_of(credit) else _("Set off"), "good"
    return _("Settled"), "good"


def _debt_state(debt: Debt, own: Position) -> tuple[object, str]:
    if not debt.left:
        return (_("Being debited"), "") if debt.at_bank else (_("Set off"), "good")
    if debt.is_suspended:
        return _("On hold"), ""
    if debt.arrangement:
        return _("Payment plan"), ""
    is_late = any(due.debt is debt for due in own.overdue)
    if debt.left < debt.item.amount:
        label: object = _("%(amount)s to pay") % {"amount": euros(debt.left)}
    else:
        label = _("Past due") if is_late else _("To pay")
    return label, "warn" if is_late else ""
