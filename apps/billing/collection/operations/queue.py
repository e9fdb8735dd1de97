"""What staff do with a transaction that no rule matched, or that went to the wrong customer."""

from datetime import date

from django.db.models import Q

from apps.billing.collection import queries
from apps.billing.collection.matching import Matcher, Share
from apps.billing.collection.models import BankLine, Order
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Item, Kind, Role
from apps.contracts import queries as contracts
from kestrel.core.refusals import Conflict

from .booking import book, match_lines
from .netting import net_credit
from .turns import in_turn


class AlreadyMatched(Conflict):
    pass


class CannotUnassign(Conflict):
    pass


@in_turn()
def assign(line: BankLine, *, customer_id: str, invoice: str = "", today: date) -> None:
    """Money that came in pays the invoice, or else the oldest debts. Money that went out takes
    back the invoice's payment, or else counts as a refund."""
    _check_waiting(line)
    contracts.customer(customer_id)
    items = [queries.invoice_of(customer_id, invoice)] if invoice else []
    share = Matcher([]).taking_back(line, items[0]) if items and line.amount < 0 else None
    line.match = BankLine.Match.STAFF
    share = share or Share(customer_id=customer_id, amount=line.amount, items=items)
    book([(line, share)], today=today)
    net_credit([customer_id], on=today)


@in_turn()
def set_aside(line: BankLine, *, reason: str) -> None:
    """For what is no customer's: bank charges, tax, a grid operator's bill."""
    _check_waiting(line)
    postings = ledger.transfer(line.amount, debit=Role.UNMATCHED, credit=Role.OTHER_BANK)
    ledger.post([_entry(line, reason, postings)])
    line.match = BankLine.Match.SET_ASIDE
    line.save(update_fields=["match"])


@in_turn()
def unassign(line: BankLine, *, reason: str, today: date) -> None:
    """Puts the line back in the queue, and opens what it paid."""
    line.refresh_from_db()
    if line.match == BankLine.Match.SET_ASIDE:
        postings = ledger.transfer(line.amount, debit=Role.OTHER_BANK, credit=Role.UNMATCHED)
        ledger.post([_entry(line, reason, postings)])
    elif line.item and not _settles_an_order(line.item):
        postings = ledger.transfer(line.amount, debit=Role.RECEIVABLES, credit=Role.UNMATCHED)
        [reversal] = ledger.post([_entry(line, reason, postings, line.item.customer_id)])
        ledger.undo_clearings([line.item.pk], on=today)
        ledger.clear([(line.item.pk, reversal)], on=today)
    else:
        raise CannotUnassign("It is unmatched, or belongs to a debit or refund of Kestrel's own.")
    line.match, line.item = BankLine.Match.NONE, None
    line.save(update_fields=["match", "item"])


@in_turn()
def match_again(*, today: date) -> int:
    """Tries the whole queue, since its invoices may exist by now. Returns how many matched."""
    lines = list(queries.unmatched_lines().order_by("pk"))
    match_lines(lines, today=today)
    return sum(line.match != BankLine.Match.NONE for line in lines)


def _check_waiting(line: BankLine) -> None:
    line.refresh_from_db()
    if line.match != BankLine.Match.NONE:
        raise AlreadyMatched(f"The transaction of {line} has been matched already.")


def _settles_an_order(item: Item) -> bool:
    return Order.objects.filter(Q(paid_by=item) | Q(returned_by=item)).exists()


def _entry(
    line: BankLine, reason: str, postings: list[ledger.NewPosting], customer_id: str | None = None
) -> ledger.NewEntry:
    return ledger.NewEntry(
        kind=Kind.BANK,
        dated_on=line.booked_on,
        customer_id=customer_id,
        description=reason,
        postings=postings,
    )
