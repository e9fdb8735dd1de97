"""Telling the ledger which invoice takes the place of one that was credited."""

from collections.abc import Collection
from datetime import date

from django.db.models import OuterRef, Subquery

from apps.billing.ledger import models as ledger
from apps.billing.ledger.operations import note_rebills
from apps.billing.models import Invoice, Kind
from kestrel.core.sql import one_of


def with_credit_notes(contract_ids: Collection[str]) -> set[str]:
    """Few have any. Ask before billing, so that the invoice counter does not wait for it."""
    notes = Invoice.objects.filter(contract__in=one_of(contract_ids), credits__isnull=False)
    return set(notes.values_list("contract", flat=True))


def follow_credit_notes(
    contract_ids: Collection[str], *, held: Collection[str], until: date, today: date
) -> None:
    """Call it after billing these contracts up to `until`.

    A rebill is the first later invoice for any of the same days. Where billing came to those days
    and had nothing to charge, as after a reopening, none is awaited any longer.
    """
    if not contract_ids:
        return
    notes = Invoice.objects.filter(contract__in=contract_ids, credits__isnull=False)
    later = Invoice.objects.filter(
        contract=OuterRef("contract"),
        pk__gt=OuterRef("pk"),
        starts_on__lt=OuterRef("ends_on"),
        ends_on__gt=OuterRef("starts_on"),
    ).exclude(kind__in=[Kind.INSTALMENT, Kind.CREDIT_NOTE])
    found = list(
        notes.exclude(credits__kind=Kind.INSTALMENT)
        .annotate(rebill=Subquery(later.order_by("pk").values("number")[:1]))
        .values_list("credits__number", "rebill", "contract", "ends_on")
    )
    if not found:
        return
    numbers = [number for row in found for number in row[:2] if number]
    entries = ledger.Entry.objects.filter(kind=ledger.Kind.INVOICE, reference__in=numbers)
    ids = dict(entries.values_list("reference", "pk"))
    unreplaced = ledger.Cancellation.objects.filter(pk__in=ids.values(), rebill=None)
    waiting = set(unreplaced.values_list("pk", flat=True))
    note_rebills(
        {ids[old]: ids[new] for old, new, *_ in found if new and ids[old] in waiting}, on=today
    )
    passed = [ids[old] for old, _, pk, ends_on in found if pk not in held and ends_on <= until]
    unreplaced.filter(pk__in=passed, awaits_rebill=True).update(awaits_rebill=False)
