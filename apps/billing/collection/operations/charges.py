"""What a bank charges on a return. It is the supplier's cost, and never the customer's debt."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from decimal import Decimal

from django.db.models import Max

from apps.billing.collection.matching import HIGHEST_CHARGE, Share
from apps.billing.collection.models import BankLine
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Kind, Role


def book_charges(
    lines: Sequence[BankLine], bookings: Sequence[tuple[BankLine, Share]]
) -> list[BankLine]:
    """Leaves each line with its customers' part. Returns the lines that were split off for that.

    A charge is either inside a return's amount, or what is left of an entry after its returns.
    """
    theirs: dict[BankLine, Decimal] = defaultdict(Decimal)
    for line, share in bookings:
        theirs[line] += share.amount
    split_off = [_split(line, amount) for line, amount in theirs.items() if amount != line.amount]
    returns = Counter(line.entry_key for line in theirs if line.is_return)
    charges = split_off + [
        line
        for line in lines
        if line.is_rest
        and line not in theirs
        and 0 < -line.amount <= HIGHEST_CHARGE * returns[line.entry_key]
    ]
    for line in charges:
        line.match = BankLine.Match.BANK_CHARGE
    BankLine.objects.filter(pk__in=[line.pk for line in charges]).update(
        match=BankLine.Match.BANK_CHARGE
    )
    ledger.post([_entry(line) for line in charges])
    return split_off


def _split(line: BankLine, theirs: Decimal) -> BankLine:
    last = BankLine.objects.filter(entry_key=line.entry_key).aggregate(last=Max("position"))["last"]
    charge = copy(line)
    charge.pk, charge.position, charge.amount = None, last + 1, line.amount - theirs
    charge.name = charge.iban = charge.end_to_end_id = charge.return_code = ""
    charge.is_rest, charge.is_return = True, False
    charge.text = f"The bank's charge on a return of {abs(theirs)}"
    charge.save()
    line.amount = theirs
    line.save(update_fields=["amount"])
    return charge


def _entry(line: BankLine) -> ledger.NewEntry:
    return ledger.NewEntry(
        kind=Kind.BANK,
        dated_on=line.booked_on,
        description="Charge on a return",
        postings=ledger.transfer(line.amount, debit=Role.UNMATCHED, credit=Role.BANK_CHARGES),
    )
