"""What a bank's status report means for the files that Kestrel made."""

from collections import defaultdict
from datetime import date

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.sepa import reasons, status

from .batches import note_sent, reject_orders


def apply_report(report: status.StatusReport, *, today: date) -> tuple[int, list[str]]:
    """Frees what was rejected. Returns how many orders that were, and what staff should know."""
    named = {report.batch_id, *(each.batch_id for each in report.rejections)}
    batches = Batch.objects.defer("file").in_bulk(named)
    if not batches:
        return 0, [f"The status report is about {report.batch_id}, which Kestrel did not make."]
    for batch in [each for each in batches.values() if each.status == Batch.Status.READY]:
        note_sent(batch)
    orders = Order.objects.filter(batch__in=batches)
    pending = orders.filter(status=Order.Status.PENDING)
    named_orders = orders.filter(Order.known_as({each.end_to_end_id for each in report.rejections}))
    known = {order.end_to_end_id: order for order in named_orders}
    by_code, refused, warnings = defaultdict(list), [], []
    for each in report.rejections:
        what = each.end_to_end_id or each.batch_id
        if each.code in status.DUPLICATE:
            warnings.append(
                f"The bank had {what} already ({each.code}), so it stays at the bank. If the first"
                " copy was not carried out either, press “The bank refused it”."
            )
        elif not each.end_to_end_id:
            refused.append(each)
        elif what not in known:
            warnings.append(f"The bank rejected {what}, which is not in {report.batch_id}.")
        elif known[what].status == Order.Status.PAID:
            warnings.append(f"{what} is booked as paid. It reopens when a statement returns it.")
        else:
            by_code[each.code or "MS03"].append(what)
    count = sum(
        reject_orders(pending.filter(Order.known_as(ids)), code=code, today=today)
        for code, ids in by_code.items()
    )
    if any(each.code in status.DUPLICATE for each in report.rejections):
        return count, warnings
    for each in refused:
        # The reason is about the file, such as a wrong account of the supplier's: no customer's.
        count += reject_orders(pending, code="", today=today)
        why = reasons.in_words(each.code) or "it gave no reason"
        warnings.append(f"The bank rejected all of {each.batch_id}: {why}.")
    return count, warnings
