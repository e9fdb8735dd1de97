"""Mailing invoices to their customers: each by itself, or in a bundle per customer and day."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from apps.billing import bulk, queries
from apps.billing.collection.queries import PayLink, explain_new
from apps.billing.documents.cover import Cover
from apps.billing.documents.drawing import COVER
from apps.billing.documents.queries import InvoiceWording, invoice_file, ubl_file
from apps.billing.documents.store import cover_of
from apps.billing.ledger.queries import items_of
from apps.billing.models import Batch, BundledInvoice, Invoice
from kestrel.brand.queries import current_brand, one_brand
from kestrel.mail.attachments import Attachment, makes_attachment, zipped
from kestrel.mail.models import Mail
from kestrel.mail.operations import compose, send_mail

# A mail with more has the cover sheet alone, since servers refuse large ones.
MOST_ATTACHED = 50
# Beyond that and up to this, a business gets its e-invoices in one ZIP file.
MOST_ZIPPED = 2000
# A bill run that takes longer no longer holds up the mail.
LONGEST_WAIT = timedelta(hours=6)
CUSTOMERS_AT_ONCE = 500
# For each mail that leaves. The ORM would take longer to write it than PostgreSQL to answer.
BY_NUMBER = "SELECT * FROM billing_invoice WHERE number = %s"


def mail_invoices(numbers: Sequence[str]) -> None:
    found = list(
        queries.invoices().filter(number__in=numbers).select_related("customer", "bundled")
    )
    _mail([[each] for each in found if not hasattr(each, "bundled")])
    if bundled := {each.customer_id for each in found if hasattr(each, "bundled")}:
        mail_bundles(bundled, now=timezone.now())


@transaction.atomic
def mail_bundles(customer_ids: Collection[str] | None = None, *, now: datetime) -> bool:
    """Of these customers, or else of some. Returns whether any were waiting.

    None goes during a bill run, which may yet come to the customer's other contracts.
    """
    running = Batch.objects.filter(run__dry_run=False, run__started_at__gt=now - LONGEST_WAIT)
    if running.filter(finished_at=None).exists():
        return False
    waiting = BundledInvoice.objects.filter(mail_key="").order_by("pk")
    if customer_ids is None:
        customer_ids = set(waiting.values_list("invoice__customer", flat=True)[:CUSTOMERS_AT_ONCE])
    theirs = waiting.filter(invoice__customer__in=customer_ids).select_for_update(of=["self"])
    ids = list(theirs.values_list("pk", flat=True))
    bundles = defaultdict(list)
    for each in queries.invoices().filter(pk__in=ids).select_related("customer").order_by("pk"):
        bundles[each.customer_id, each.issued_on].append(each)
    bulk.insert(
        BundledInvoice,
        [{"invoice_id": x.pk, "mail_key": _key(own[0])} for own in bundles.values() for x in own],
        "ON CONFLICT (invoice_id) DO UPDATE SET mail_key = excluded.mail_key",
    )
    _mail(list(bundles.values()))
    return bool(bundles)


@one_brand()
def _mail(bundles: Sequence[Sequence[Invoice]]) -> None:
    invoices = [each for bundle in bundles for each in bundle]
    told = explain_new(invoices, today=timezone.localdate())
    to_transfer = items_of([each.number for each in invoices if each.is_to_be_transferred])
    items = dict(to_transfer.values_list("entry__reference", "pk"))
    mails = []
    for bundle in bundles:
        to_pay = [items[each.number] for each in bundle if each.number in items]
        write = _mail_with_one if len(bundle) == 1 else _mail_with_cover
        pay = PayLink(to_pay) if to_pay else None
        mails.append(write(bundle, told, pay))
    send_mail(*mails)


def _key(invoice: Invoice) -> str:
    return f"invoice:{invoice.number}"


def _files_of(invoice: Invoice) -> list[str]:
    ubl = [] if invoice.customer.is_household else [f"ubl:{invoice.number}"]
    return [_key(invoice), *ubl]


def _mail_with_one(
    bundle: Sequence[Invoice], told: dict[str, list[str]], pay: PayLink | None
) -> Mail:
    [invoice] = bundle
    key, payments = _key(invoice), told.get(invoice.number, [])
    context = {
        "invoice": invoice,
        "wording": InvoiceWording(invoice),
        "payments": payments,
        "pay": pay,
    }
    files = "\n".join(_files_of(invoice))
    return compose("invoice", key=key, customer=invoice.customer, context=context, attachment=files)


def _mail_with_cover(
    bundle: Sequence[Invoice], told: dict[str, list[str]], pay: PayLink | None
) -> Mail:
    first, cover = bundle[0], Cover(bundle)
    attached = bundle if len(bundle) <= MOST_ATTACHED or not first.customer.post_email else []
    context = {
        "cover": cover,
        "attached": attached,
        "payments": [(x.number, told[x.number]) for x in bundle if x.number in told],
        "pay": pay if cover.total > 0 else None,
    }
    files = [f"cover:{first.number}", *(file for each in attached for file in _files_of(each))]
    if not attached and not first.customer.is_household and len(bundle) <= MOST_ZIPPED:
        files.append(f"ubls:{first.number}")
    return compose(
        "invoices",
        key=_key(first),
        customer=first.customer,
        context=context,
        attachment="\n".join(files),
    )


@makes_attachment("invoice")
def attach_invoice(number: str) -> Attachment:
    return invoice_file(Invoice.objects.raw(BY_NUMBER, [number])[0])


@makes_attachment("ubl")
def attach_ubl(number: str) -> Attachment:
    return ubl_file(Invoice.objects.get(number=number))


def _bundle_from(number: str) -> QuerySet[Invoice]:
    return Invoice.objects.filter(bundled__mail_key=f"invoice:{number}")


@makes_attachment("ubls")
def attach_ubls(number: str) -> Attachment:
    return zipped("UBL.zip", map(ubl_file, _bundle_from(number)))


@makes_attachment("cover")
def attach_cover(number: str) -> Attachment:
    cover = Cover(list(_bundle_from(number)))
    with translation.override(cover.leading.language):
        document = cover.document()
        pdf = cover_of(cover.invoices[0], lambda: COVER.pdf(document, current_brand()))
    return Attachment(f"{document['title']}.pdf", pdf, "application/pdf")
