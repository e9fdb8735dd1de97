"""Brings the demo up to today. Each step skips what is done, so a second start carries on."""

from contextlib import suppress
from datetime import date, datetime, timedelta

from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone
from rich.progress import Progress

from apps.billing import operations as billing
from apps.billing.collection import operations as collection
from apps.billing.collection.models import Batch
from apps.billing.models import Invoice
from apps.contracts import operations as contracts
from apps.contracts.models import Contract, Move
from apps.contracts.schemas import MoveIn
from apps.desk.models import Note
from apps.metering.p4.models import Question
from apps.switching.models import Reconciliation
from kestrel.backoffice.takeover.models import Takeover
from kestrel.core.periods import DAY, Period, add_months, midnight
from kestrel.demo import bank, book, desk, logins, meters, mishaps, newcomers, provider, staff
from kestrel.demo.households import BOUNCES, MOVES, STAYS
from kestrel.events.models import Destination, Skip
from kestrel.events.operations import drain

MONTHS = 13
DAYS_TO_COLLECTION = 14
DAYS_SINCE_MOVING = 9


def catch_up(*, progress: Progress, now: datetime) -> None:
    today = timezone.localdate(now)
    starts_on = Contract.objects.aggregate(first=Min("starts_on"))["first"]
    if not starts_on:
        starts_on = add_months(today.replace(day=1), -MONTHS)
        with transaction.atomic():
            book.open_book(starts_on=starts_on, now=midnight(starts_on))
            logins.create_logins()
            meters.save_layout(now=now)
    billing.confirm_tax_rows()

    meters.send_prices(since=starts_on, now=now)
    for contract in progress.track(meters.supplied(), description="Sending readings"):
        meters.send_readings(contract, now=now)
        drain()

    if not Invoice.objects.exists():
        book.open_sharing_group(starts_on=starts_on, today=today)
    billed_on = Invoice.objects.aggregate(last=Max("issued_on"))["last"] or starts_on - DAY
    firsts = [month.start for month in Period(starts_on, today + DAY).months()]
    for day in progress.track([d for d in firsts if d > billed_on], description="Billing months"):
        _book_payments(until=day, today=today)
        desk.stop_paying(on=day, today=today)
        _bill_and_collect(now=min(now, midnight(day) + timedelta(hours=6)))
    _book_payments(until=today, today=today)

    if not Move.objects.exists():
        task = progress.add_task("Moving house, sending mail", total=1)
        _announce_moves(on=today - DAY * DAYS_SINCE_MOVING, now=now)
        drain()
        for contract in meters.supplied():
            meters.send_readings(contract, now=now)
        progress.advance(task)
    _fill_the_other_lists(now=now)
    drain()


def _fill_the_other_lists(*, now: datetime) -> None:
    if not Reconciliation.objects.exists():
        with transaction.atomic():
            newcomers.reconcile(now=now)
            newcomers.sign_up(now=now)
    if not Note.objects.exists():
        desk.open_desk(now=now)
    if not Takeover.objects.exists():
        staff.do_the_rounds(now=now)
    if not Question.objects.exists():  # they are tidied away after a week
        mishaps.hear_from_the_hub(now=now)
    drain()
    if not Skip.objects.exists() and not Destination.objects.exists():
        mishaps.add_a_paused_webhook(now=now)


@transaction.atomic
def _bill_and_collect(*, now: datetime) -> None:
    day = timezone.localdate(now)
    billing.bill_contracts([contract.pk for contract in meters.supplied()], until=day, now=now)
    with suppress(collection.NothingToCollect):
        batch = collection.collect(on=day + DAY * DAYS_TO_COLLECTION, now=now)
        collection.mark_sent(batch)


def _book_payments(*, until: date, today: date) -> None:
    waiting = Batch.objects.filter(
        kind=Batch.Kind.COLLECTION, status=Batch.Status.SENT, orders__status="pending"
    )
    for batch in waiting.filter(execute_on__lt=until).distinct().order_by("execute_on"):
        is_latest = batch.execute_on >= add_months(today, -1) - 3 * DAY
        # Once before, they made up for it by paying online.
        is_made_up = batch.execute_on.month == add_months(today, -4).month
        returning = BOUNCES.customer if is_latest or is_made_up else None
        bank.pay_out(batch, returning=returning, now=midnight(batch.execute_on + DAY))
        if is_made_up:
            provider.pay_online(BOUNCES.customer, now=midnight(batch.execute_on + 2 * DAY))


@transaction.atomic
def _announce_moves(*, on: date, now: datetime) -> None:
    for home in (MOVES, STAYS):
        leg = {"contract": home.electricity.contract, "newEan": home.next_meter.ean}
        form = MoveIn.model_validate({**leg, "moveOutOn": on, "moveInOn": on})
        contracts.announce_move(form, now=now)
