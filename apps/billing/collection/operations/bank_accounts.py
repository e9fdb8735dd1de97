"""The supplier's own accounts, and their balances in the ledger."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

from django.db.models import Sum
from stdnum import iban

from apps.billing.collection import queries
from apps.billing.collection.models import BankAccount, BankStatement
from apps.billing.collection.queries.bank import ZERO, opening_balance
from apps.billing.collection.queries.entries import standing_statements
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Kind, Posting, Role
from apps.billing.ledger.queries import entries_referred_to
from apps.billing.models import Supplier
from kestrel.core.refusals import Conflict, Refusal

from .locking import locked

OPENING = "Opening balance"


class InvalidAccountNumber(Refusal):
    pass


class NotOwnAccount(Refusal):
    pass


class AccountInUse(Conflict):
    pass


class NoDifference(Conflict):
    pass


def list_account(number: str, *, name: str = "") -> BankAccount:
    """Lets its statements be imported. One that is listed already only takes the name."""
    number = number.replace(" ", "").upper()
    if not iban.is_valid(number) and not number[:1].isdecimal():
        raise InvalidAccountNumber(f"{number[:40]!r} is not an IBAN. Check it for a typing error.")
    return BankAccount.objects.update_or_create(number=number, defaults={"name": name})[0]


@locked()
def unlist_account(account: BankAccount) -> None:
    if standing_statements().filter(account=account.number).exists():
        raise AccountInUse(f"{account} has statements. If it is not yours, reverse those first.")
    BankAccount.objects.filter(pk=account.pk).delete()


def check_own(account: str) -> None:
    """The account of the invoices is listed at its first statement, and stays when that changes."""
    if Supplier.objects.filter(iban=account).exists():
        BankAccount.objects.get_or_create(number=account)
    elif not BankAccount.objects.filter(number=account).exists():
        raise NotOwnAccount(
            f"The statement is of {account}, which is not one of the supplier's accounts. Nothing"
            " was booked. If it is yours, add it to the own bank accounts and import it again."
        )


def book_opening_balance(statement: BankStatement) -> None:
    """That of its account. When the earliest statement changes, the difference is booked."""
    postings = Posting.objects.filter(
        entry__in=entries_referred_to([OPENING]), role=Role.BANK, detail=statement.account
    )
    booked = postings.aggregate(total=Sum("amount", default=ZERO))["total"]
    if change := opening_balance(statement.account) - booked:
        entry = on_the_bank(statement, change, Role.TAKEN_OVER, statement.first_day)
        ledger.post([replace(entry, reference=OPENING)])


@locked()
def book_difference(account: str, *, reason: str, today: date) -> Decimal:
    """Makes the ledger agree with the bank, when the statement that explains it cannot be had."""
    found = queries.difference(account)
    if not found:
        raise NoDifference(f"The ledger agrees with the latest statement of {account}.")
    amount = found.closing - found.booked
    entry = on_the_bank(found.statement, amount, Role.OTHER_BANK, today)
    ledger.post([replace(entry, description=reason)])
    return amount


def on_the_bank(
    statement: BankStatement, amount: Decimal, against: Role, day: date
) -> ledger.NewEntry:
    return ledger.NewEntry(
        kind=Kind.BANK,
        dated_on=day,
        reference=statement.reference,
        postings=[
            ledger.NewPosting(role=Role.BANK, amount=amount, detail=statement.account),
            ledger.NewPosting(role=against, amount=-amount),
        ],
    )
