"""Reading customers' positions, in a fixed number of statements for thousands at a time."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import islice

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.billing.collection.models import Hold, OnlinePayment, Order, Plan, Reminder
from apps.billing.collection.position import Arrangement, Debt, Position, total
from apps.billing.ledger.models import Cancellation, Item, Kind
from apps.billing.ledger.queries import open_items, written_off
from apps.billing.models import BundledInvoice, Invoice
from apps.billing.queries.mandates import valid_mandates
from apps.contracts.models import Contract
from kestrel.core.periods import DAY, midnight

from .notices import Notices

AT_ONCE = 2000

FAILED = Q(status=Order.Status.RETURNED) | Q(status=Order.Status.CANCELED, return_code__gt="")


def position(customer_id: str, *, today: date) -> Position:
    return next(positions([customer_id], today=today))


def positions(
    customer_ids: Iterable[str], *, today: date, debit_day: date | None = None
) -> Iterator[Position]:
    """In the order given. Mandates are those that hold on `debit_day`, or else today."""
    ids = iter(customer_ids)
    while some := list(islice(ids, AT_ONCE)):
        yield from _Reader(some, today).read(debit_day or today)


def holders(rows: QuerySet[Item] | QuerySet[Order] | QuerySet[Plan]) -> list[str]:
    """The customers of these rows. It narrows down whose positions are worth reading."""
    return list(rows.order_by("customer").values_list("customer", flat=True).distinct())


class _Reader:
    def __init__(self, ids: Sequence[str], today: date) -> None:
        self.today = today
        self.positions = {pk: Position(customer_id=pk, today=today) for pk in ids}
        self.debts: dict[int, Debt] = {}
        self.open: dict[int, Decimal] = {}
        # For each canceled invoice, its rebill and that one's amount.
        self.rebills: dict[int, tuple[int, Decimal] | None] = {}

    def read(self, debit_day: date) -> Iterable[Position]:
        ids = list(self.positions)
        # Items first: a rebill that is committed meanwhile is then never seen without its link.
        owners = self._items(ids)
        self._cancellations(ids)
        self._orders(ids)
        self._write_offs(ids)
        for mandate in valid_mandates(debit_day).filter(customer__in=ids):
            self.positions[mandate.customer_id].mandate = mandate
        self._holds(ids)
        if owners:
            self._follow_up(owners)
            self._online_payments(owners)
        for each in self.positions.values():
            each.allocate()
        return self.positions.values()

    def _items(self, ids: Sequence[str]) -> list[str]:
        """A return that came before its payment is kept for that payment, so it is left out."""
        early = Order.objects.filter(returned_by=OuterRef("pk"), paid_by=None)
        for item in open_items().filter(~Exists(early), customer__in=ids):
            self.open[item.pk] = item.open
            if item.open > 0:
                self.debts[item.pk] = Debt(item=item, noticed_on=item.entry.dated_on)
                self.positions[item.customer_id].debts.append(self.debts[item.pk])
            else:
                self.positions[item.customer_id].credits.append(item)
        return [pk for pk in ids if self.positions[pk].debts]

    def _cancellations(self, ids: Sequence[str]) -> None:
        billable = Invoice.objects.filter(number=OuterRef("invoice__entry__reference"))
        called_off = billable.exclude(contract__status=Contract.Status.SIGNED)
        rows = Cancellation.objects.filter(invoice__customer__in=ids).annotate(
            awaited=Q(awaits_rebill=True) & ~Exists(called_off)
        )
        for pk, customer, amount, note, note_open, rebill, new_amount, awaited in rows.values_list(
            *("pk", "invoice__customer", "invoice__amount", "credit_note", "credit_note__open"),
            *("rebill", "rebill__amount", "awaited"),
        ):
            self.rebills[pk] = (rebill, new_amount) if rebill else None
            # A rebill that came after the items were read is not among them, so it is still due.
            if awaited or (rebill and self.open.get(note, note_open) != note_open):
                self.positions[customer].rebills_due.append(amount)
                if note in self.debts:
                    self.debts[note].awaits_rebill = True

    def _orders(self, ids: Sequence[str]) -> None:
        orders = Order.objects.filter(Q(status=Order.Status.PENDING) | FAILED, customer__in=ids)
        in_time = orders.order_by("batch__execute_on", "batch__created_at", "pk")
        for order in in_time.select_related("batch").defer("batch__file"):
            own, debt = self.positions[order.customer_id], self._in_place_of(order.item_id)
            if order.status != Order.Status.PENDING:
                if debt:
                    debt.failures.append(order)
            elif order.is_refund:
                own.refund = order
            else:
                own.debits.append(order)
                if debt:
                    debt.debits.append(order)

    def _write_offs(self, ids: Sequence[str]) -> None:
        items = Item.objects.filter(customer__in=ids, entry__kind=Kind.WRITE_OFF)
        if owners := dict(items.values_list("pk", "customer")):
            for pair, amount in written_off(Q(credit__in=owners)).items():
                self.positions[owners[pair[1]]].write_offs[pair] = amount

    def _holds(self, ids: Sequence[str]) -> None:
        for hold in Hold.objects.filter(customer__in=ids, lifted_on=None):
            if not hold.item_id:
                self.positions[hold.customer_id].hold = hold
            elif debt := self._in_place_of(hold.item_id):
                debt.dispute = hold

    def _online_payments(self, ids: Sequence[str]) -> None:
        """One that the provider stays silent about holds nothing up after the next day."""
        unfinished = OnlinePayment.objects.filter(
            customer__in=ids,
            status=OnlinePayment.Status.OPEN,
            created_at__gte=midnight(self.today - DAY),
        )
        for debt in filter(
            None, map(self._in_place_of, unfinished.values_list("debts", flat=True))
        ):
            debt.is_being_paid = True

    def _follow_up(self, ids: Sequence[str]) -> None:
        for reminder in Reminder.objects.filter(item__in=self.debts).order_by("level"):
            self.debts[reminder.item_id].reminder = reminder
        plans = (
            Plan.objects.filter(customer__in=ids).prefetch_related("terms", "items").order_by("pk")
        )
        invoices = self._invoice_mails()
        reminders = {debt: debt.reminder for debt in self.debts.values() if debt.reminder}
        keys = [
            *invoices.values(),
            *(r.mail_key for r in reminders.values()),
            *(p.mail_key for p in plans),
        ]
        notices = Notices(keys, ids, today=self.today)
        for debt, key in invoices.items():
            debt.noticed_on = notices.went_out(key, debt.item.customer_id, debt.item.entry.dated_on)
        for debt, last in reminders.items():
            debt.reminded_on = notices.went_out(last.mail_key, last.customer_id, last.sent_on)
        for plan in plans:
            self._plan(plan, notices.went_out(plan.mail_key, plan.customer_id, plan.agreed_on))

    def _invoice_mails(self) -> dict[Debt, str]:
        """The key of the mail that has each of Kestrel's own invoices."""
        kinds = (Kind.INVOICE, Kind.CREDIT_NOTE)
        debts = {d.reference: d for d in self.debts.values() if d.item.entry.kind in kinds}
        bundled = BundledInvoice.objects.filter(invoice__number__in=debts)
        keys = dict(bundled.values_list("invoice__number", "mail_key"))
        return {debt: keys.get(number) or f"invoice:{number}" for number, debt in debts.items()}

    def _plan(self, plan: Plan, noticed_on: date | None) -> None:
        agreed = {item.pk: item.amount for item in plan.items.all()}
        current = dict(filter(None, map(self._standing, agreed.items())))
        change = total(current.values()) - total(agreed.values())
        arrangement = Arrangement(plan=plan, change=change, noticed_on=noticed_on)
        for debt in filter(None, map(self._in_place_of, agreed)):
            if plan.ends_on > self.today:
                debt.arrangement = arrangement
            is_taken_over = debt.reminder and debt.reminder.sent_on >= plan.ends_on
            debt.lapsed_plan = plan if plan.runs_its_course and not is_taken_over else None

    def _standing(self, item: tuple[int, Decimal] | None) -> tuple[int, Decimal] | None:
        """The item with its amount, or the last of its rebills, or None if that is canceled."""
        while item and item[0] in self.rebills:
            item = self.rebills[item[0]]
        return item

    def _in_place_of(self, item_id: int | None) -> Debt | None:
        while item_id and item_id not in self.debts:
            rebill = self.rebills.get(item_id)
            item_id = rebill[0] if rebill else None
        return self.debts[item_id] if item_id else None
