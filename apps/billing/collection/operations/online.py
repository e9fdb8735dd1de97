"""Paying online. Only the provider's own report books anything, however often it is asked for."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial

from django.conf import settings
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from apps.billing.collection.models import OnlinePayment
from apps.billing.collection.providers import (
    PROVIDERS,
    Checkout,
    Provider,
    ProviderFailed,
    ProviderRefused,
    Report,
)
from apps.billing.collection.providers.interface import ask
from apps.billing.collection.queries.paying import payable_by
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Kind, Role
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict

from .booking import pay
from .failures import tell_of_recalls
from .locking import locked
from .setting_off import set_off

Status = OnlinePayment.Status

SOON = timedelta(minutes=5)
# A chargeback can come thirteen months after its payment.
WATCHED_FOR = 400 * DAY
CHECKED_AT_ONCE = 200


class AmountChanged(Conflict):
    pass


def start_payment(
    token: str, *, provider: Provider, amount: Decimal, now: datetime
) -> OnlinePayment:
    """For what the link asks now, which must be the `amount` that the payer was shown.

    A second tab or click gets the payment that is open already.
    """
    today = timezone.localdate(now)
    customer_id = payable_by(token, today=today).position.customer_id
    unfinished = OnlinePayment.objects.filter(
        customer=customer_id, provider=provider.name, status=Status.OPEN, created_at__gt=now - DAY
    )
    for earlier in unfinished.exclude(reference=""):
        with suppress(ProviderRefused):
            check_payment(earlier, now=now)
    with locked():
        asked = payable_by(token, today=today)
        if not asked.dues or asked.amount != amount:
            raise AmountChanged(f"{asked.amount} is open now, and not {amount}.")
        facts = {"amount": amount, "description": asked.text}
        if not (payment := unfinished.filter(**facts, failure="").first()):
            payment = OnlinePayment.objects.create(
                **facts,
                customer_id=customer_id,
                provider=provider.name,
                created_at=now,
                check_at=now + SOON,
            )
            payment.debts.set(due.debt.item for due in asked.dues)
    if not payment.reference:
        _open_checkout(payment, provider)
    return payment


def check_payment(payment: OnlinePayment, *, now: datetime) -> OnlinePayment:
    """Asks the provider how it stands, and books what is new."""
    if not (provider := PROVIDERS.get(payment.provider)):
        raise ProviderRefused(f"The payment provider {payment.provider} is not installed.")
    payment.refresh_from_db()
    while payment.reference:
        before = _standing(payment)
        try:
            report = ask(partial(provider.report, payment.reference))
        except ProviderFailed as error:
            OnlinePayment.objects.filter(pk=payment.pk).update(failure=str(error))
            raise
        with locked():
            payment.refresh_from_db()
            # Or else another check has come between, and this report may be the older one.
            if _standing(payment) == before:
                _follow(payment, report, provider, now)
                break
    return payment


def check_due_payments(*, now: datetime) -> None:
    """For webhooks that never came. An outage ends the round, and the next one carries on."""
    due = OnlinePayment.objects.filter(check_at__lte=now, provider__in=PROVIDERS)
    due.filter(reference="").update(status=Status.FAILED, check_at=None)
    for payment in due.order_by("status", "check_at")[:CHECKED_AT_ONCE]:  # The open ones first.
        try:
            check_payment(payment, now=now)
        except ProviderRefused:
            due.filter(pk=payment.pk).update(check_at=_next_check(payment, now))


def _open_checkout(payment: OnlinePayment, provider: Provider) -> None:
    checkout = Checkout(
        key=str(payment.pk),
        amount=payment.amount,
        description=payment.description,
        language=payment.customer.language,
        return_url=settings.KESTREL_URL + reverse("portal:payment", args=[payment.pk]),
        webhook_url=settings.KESTREL_URL + reverse("portal:payment_hint", args=[payment.pk]),
    )
    unanswered = OnlinePayment.objects.filter(pk=payment.pk, reference="")
    try:
        started = ask(partial(provider.start, checkout))
    except ProviderFailed as error:
        unanswered.update(status=Status.FAILED, failure=str(error))
        raise
    unanswered.update(**vars(started), status=Status.OPEN, failure="", check_at=payment.check_at)
    payment.refresh_from_db()


def _standing(payment: OnlinePayment) -> tuple[str, Decimal, Decimal]:
    return payment.status, payment.charged_back, payment.refunded


def _follow(payment: OnlinePayment, report: Report, provider: Provider, now: datetime) -> None:
    today = timezone.localdate(now)
    if payment.status != Status.PAID:
        payment.status = report.status
        if report.status == Status.PAID:
            _book(payment, payment.amount, provider.method, on=min(report.paid_on or today, today))
    if payment.status == report.status == Status.PAID:
        with translation.override(payment.customer.language):
            refund, chargeback = _("Refunded"), _("Charged back")
        if more := report.refunded - payment.refunded:
            _book(payment, -more, f"{provider.method}: {refund}", on=today)
        if more := report.charged_back - payment.charged_back:
            item_id = _book(payment, -more, f"{provider.method}: {chargeback}", on=today)
            tell_of_recalls([item_id] if more > 0 else [], today=today)
        payment.refunded, payment.charged_back = report.refunded, report.charged_back
    payment.failure, payment.check_at = "", _next_check(payment, now)
    payment.save()


def _book(payment: OnlinePayment, amount: Decimal, description: str, *, on: date) -> int:
    """Money that came in when positive. What goes back comes off this payment, and no other."""
    debts = list(payment.debts.select_related("entry").order_by("due_on", "pk"))
    entry = ledger.NewEntry(
        kind=Kind.PAYMENT if amount > 0 else Kind.RETURN,
        dated_on=on,
        customer_id=payment.customer_id,
        reference=debts[0].entry.reference if len(debts) == 1 else "",
        description=description,
        postings=ledger.transfer(amount, debit=Role.PAYMENT_PROVIDER, credit=Role.RECEIVABLES),
    )
    [item_id] = ledger.post([entry])
    payment.booked_as.add(item_id)
    booked = dict(payment.booked_as.order_by("pk").values_list("pk", "amount"))
    credits = [pk for pk in booked if booked[pk] < 0]
    if amount < 0:
        ledger.undo_clearings(credits, on=on)
    ledger.clear([(pk, credit) for pk in booked for credit in credits], on=ledger.EARLIEST)
    pay([(credit, debt.pk) for credit in credits for debt in debts])
    set_off([payment.customer_id], on=on)
    return item_id


def _next_check(payment: OnlinePayment, now: datetime) -> datetime | None:
    """After as long again as it has existed, so that an old payment costs few calls."""
    age = now - payment.created_at
    if age > WATCHED_FOR or payment.status not in (Status.OPEN, Status.PAID):
        return None
    return now + min(max(age, SOON if payment.status == Status.OPEN else DAY), 30 * DAY)
