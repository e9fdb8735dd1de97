"""Finding entries by their reference, however it is punctuated or capitalised."""

from collections.abc import Iterable

from django.db.models import QuerySet

from apps.billing.ledger.models import Entry, Item, Kind
from apps.billing.ledger.models.journal import BARE_REFERENCE, PUNCTUATION

WITHOUT_PUNCTUATION = str.maketrans("", "", PUNCTUATION)


def bare(reference: str) -> str:
    return reference.upper().translate(WITHOUT_PUNCTUATION)


def entries_referred_to(references: Iterable[str]) -> QuerySet[Entry]:
    return Entry.objects.alias(bare=BARE_REFERENCE).filter(bare__in=set(map(bare, references)))


def items_of(numbers: Iterable[str]) -> QuerySet[Item]:
    """Of Kestrel's own invoices and credit notes."""
    items = Item.objects.filter(entry__kind__in=[Kind.INVOICE, Kind.CREDIT_NOTE])
    return items.filter(entry__reference__in=numbers).select_related("entry")
