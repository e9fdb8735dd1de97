"""What a bank charges on a return. It is the supplier's cost, and never the customer's debt."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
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
    split_off = _split({line: part for line, part in theirs.items() if part != line.amount})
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


def _split(theirs: Mapping[BankLine, Decimal]) -> list[BankLine]:
    siblings = BankLine.objects.filter(entry_key__in={line.entry_key for line in theirs})
    last = dict(siblings.values_list("entry_key").annotate(Max("position")))
    charges = []
    for line, part in theirs.items():
        last[line.entry_key] += 1
        charge = copy(line)
        charge.pk, charge.position, charge.amount = None, last[line.entry_key], line.amount - part
        charge.name = charge.iban = charge.end_to_end_id = charge.return_code = ""
        charge.is_rest, charge.is_return = True, False
        charge.text = f"The bank's charge on a return of {abs(part)}"
        charges.append(charge)
        line.amount = part
    BankLine.objects.bulk_update(theirs, ["amount"], batch_size=500)
    return BankLine.objects.bulk_create(charges, batch_size=2000)


def _entry(line: BankLine) -> ledger.NewEntry:
    return ledger.NewEntry(
        kind=Kind.BANK,
        dated_on=line.booked_on,
        description="Charge on a return",
        postings=ledger.transfer(line.amount, debit=Role.UNMATCHED, credit=Role.BANK_CHARGES),
    )
