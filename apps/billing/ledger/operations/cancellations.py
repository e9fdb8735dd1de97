"""A canceled invoice is never open: its credit note answers for it before anything else."""

from collections.abc import Mapping
from datetime import date

from django.db.models import Q, QuerySet

from apps.billing.ledger.models import Cancellation, Item, Kind
from apps.billing.ledger.queries import standing, written_off

from .clearing import clear, last_changed_on, lock_items, unclear
from .journal import NewEntry
from .write_offs import take_back_write_offs


def cancel_invoices(notes: Mapping[int, NewEntry]) -> None:
    """Takes the credit notes that have just been booked, by their ids."""
    by_number = {note.cancels: pk for pk, note in notes.items()}
    invoices = Item.objects.filter(entry__kind=Kind.INVOICE, entry__reference__in=by_number)
    for invoice_id, number in invoices.values_list("pk", "entry__reference"):
        note = notes[by_number[number]]
        cancellation = Cancellation.objects.create(
            invoice_id=invoice_id,
            credit_note_id=by_number[number],
            awaits_rebill=note.awaits_rebill,
        )
        _close(cancellation, on=note.dated_on)


def note_rebills(rebills: Mapping[int, int], *, on: date) -> None:
    """For each canceled invoice, the one that takes its place, and so what was paid of it."""
    cancellations = list(Cancellation.objects.filter(pk__in=rebills).order_by("pk"))
    for each in cancellations:
        each.rebill_id, each.awaits_rebill = rebills[each.pk], False
    Cancellation.objects.bulk_update(cancellations, ["rebill", "awaits_rebill"])
    clear([(each.credit_note_id, rebills[each.pk]) for each in cancellations], on=on)


def close_canceled(items: QuerySet[Item]) -> None:
    """For those among these that a payment which went back has opened."""
    reopened = Cancellation.objects.filter(invoice__in=items.exclude(open=0))
    # Closing one opens its rebill, which may be canceled in its turn.
    while found := list(reopened.order_by("pk")):
        for each in found:
            _close(each, on=last_changed_on(each.invoice_id))


def _close(cancellation: Cancellation, *, on: date) -> None:
    own = cancellation.invoice_id, cancellation.credit_note_id
    lock_items(own)
    take_back_write_offs(written_off(Q(debt=cancellation.invoice_id)), on=on)
    used = standing(Q(debt=cancellation.credit_note_id) | Q(credit=cancellation.credit_note_id))
    elsewhere = {pair: amount for pair, amount in used.items() if set(pair) != set(own)}
    unclear(elsewhere, on=on)
    clear([own, *elsewhere], on=on, at_most=elsewhere)
