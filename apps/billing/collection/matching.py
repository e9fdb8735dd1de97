"""Whose money a bank transaction is. The rules are tried in turn, the surest first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from django.db.models import QuerySet, Sum

from apps.billing.collection.models import BankLine, Order
from apps.billing.ledger import queries as ledger
from apps.billing.ledger.models import INVOICED, Clearing, Item, Kind
from apps.contracts.models import Customer, Mandate

OUR_IDS = re.compile(r"(?P<batch>(DD|RF)-\d{8}-[0-9A-F]{8})(-\d+)?")

# Anything shorter turns up in a text by chance, as a year or a house number.
SHORTEST_REFERENCE = 5
MOST_PARTS_OF_A_REFERENCE = 4
MOST_WORDS = 100

# What a bank may charge on one return. A larger difference is for a person to look at.
HIGHEST_CHARGE = Decimal(25)


@dataclass(frozen=True, kw_only=True)
class Share:
    """One customer's part of a line: it settles an order, pays items, or takes a payment back."""

    customer_id: str
    amount: Decimal
    order: Order | None = None
    items: Sequence[Item] = ()
    takes_back: int | None = None


def is_return_of(order: Order, amount: Decimal) -> bool:
    return (amount > 0) == order.is_refund


def _charge(order: Order, line: BankLine) -> Decimal:
    """What the bank added to a returned debit, or kept of a returned refund."""
    if not is_return_of(order, line.amount) or (order.is_refund and not line.is_return):
        return Decimal(0)
    charge = order.bank_amount.copy_sign(line.amount) - line.amount
    return charge if 0 < charge <= HIGHEST_CHARGE else Decimal(0)


class Matcher:
    """Looks up what a whole statement may need at once, and gives no order away twice."""

    def __init__(self, lines: Sequence[BankLine]) -> None:
        self.lines = lines
        self.taken: set[tuple[object, bool]] = set()
        self.orders: dict[str, Order] = {}
        # Per end-to-end id: an order, or the parts of a joint debit.
        self.parts: dict[str, list[Order]] = {}
        self._look_up({line.end_to_end_id for line in lines})
        self.batches: dict[str, dict[str, list[Order]]] = {}
        self.lines_per_entry = Counter(line.entry_key for line in lines)

    def match(self, line: BankLine) -> tuple[BankLine.Match, list[Share]]:
        """The shares add up to the line's amount, but for a bank's charge on a return."""
        # An order that is named but does not fit must not be booked again by a weaker rule.
        if parts := self.parts.get(line.end_to_end_id):
            shares = self._settling(parts[0], line)
            return BankLine.Match.END_TO_END_ID if shares else BankLine.Match.NONE, shares
        for how, rule in [
            (BankLine.Match.BATCH_ID, self._by_batch_id),
            (BankLine.Match.INVOICE_NUMBER, self._by_invoice_number),
            (BankLine.Match.IBAN_AND_AMOUNT, self._by_iban_and_amount),
        ]:
            if line.amount and (shares := rule(line)):
                return how, shares
        return BankLine.Match.NONE, []

    def taking_back(self, line: BankLine, item: Item) -> list[Share]:
        """The item's debit or transfer of the line's amount, unless that has come back before."""
        for order in self._known(_orders().filter(item=item).order_by("-batch__created_at")):
            if order.status != Order.Status.CANCELED and (shares := self._settling(order, line)):
                return shares
        clearings = Clearing.objects.filter(
            debt=item, credit__entry__kind=Kind.PAYMENT, credit__amount=-abs(line.amount)
        )
        standing = clearings.values_list("credit").annotate(total=Sum("amount"))
        for payment, total in standing.order_by("-credit"):
            if total and (payment, True) not in self.taken:
                self.taken.add((payment, True))
                return [
                    Share(
                        customer_id=item.customer_id,
                        amount=line.amount,
                        items=[item],
                        takes_back=payment,
                    )
                ]
        return []

    def _settling(self, order: Order, line: BankLine) -> list[Share]:
        amount = line.amount + _charge(order, line)
        if order.joint_id:
            self._look_up({order.joint_id} - self.parts.keys())
            parts = self.parts[order.joint_id]
            is_whole = abs(amount) == order.bank_amount and self._is_free(order, amount)
            return [self._take(each, each.amount.copy_sign(amount)) for each in parts if is_whole]
        too_much = is_return_of(order, amount) and abs(amount) > order.amount
        fits = amount and not too_much and self._is_free(order, amount)
        return [self._take(order, amount)] if fits else []

    def _by_batch_id(self, line: BankLine) -> list[Share]:
        """All of a batch's orders, or all that have not dropped out."""
        is_detail = self.lines_per_entry[line.entry_key] > 1
        if is_detail and not line.iban:
            return []
        sign = Decimal(1).copy_sign(line.amount)
        free = [order for order in self._batch_of(line) if self._is_free(order, sign)]
        if line.is_return:
            free = [order for order in free if is_return_of(order, sign)]
        pending = [order for order in free if order.status == Order.Status.PENDING]
        presented = [order for order in free if order.status != Order.Status.CANCELED]
        for orders in (free, presented, pending):
            if sum(order.amount for order in orders) == abs(line.amount):
                return [self._take(order, sign * order.amount) for order in orders]
        return []

    def _by_invoice_number(self, line: BankLine) -> list[Share]:
        named = {
            item.pk: item for word in references_in(line) for item in self._items.get(word, [])
        }
        items = list(named.values())
        if len({item.customer_id for item in items}) != 1:
            return []
        if line.amount < 0:
            return self.taking_back(line, items[0]) if line.is_return else []
        if line.is_return:
            return []
        if found := OUR_IDS.search(line.batch_id):
            for order in self._known(_orders().filter(batch=found["batch"], item=items[0])):
                if self._is_free(order, line.amount):
                    return self._settling(order, line)
        return [Share(customer_id=items[0].customer_id, amount=line.amount, items=items)]

    def _by_iban_and_amount(self, line: BankLine) -> list[Share]:
        """The amount of one open invoice, or of the whole balance, of exactly one customer."""
        if line.amount < 0 or line.is_return:
            return []
        shares = []
        for customer_id, items in self._open_items_by_iban[line.iban].items():
            alike = [i for i in items if i.open == line.amount and (i.pk, False) not in self.taken]
            if alike or sum(item.open for item in items) == line.amount:
                debts = alike[:1] or [item for item in items if item.open > 0]
                shares.append(Share(customer_id=customer_id, amount=line.amount, items=debts))
        if len(shares) != 1:
            return []
        self.taken.update((item.pk, False) for item in shares[0].items)
        return shares

    def _is_free(self, order: Order, amount: Decimal) -> bool:
        is_return = is_return_of(order, amount)
        booked = order.returned_by_id if is_return else order.paid_by_id
        return not booked and (order.pk, is_return) not in self.taken

    def _take(self, order: Order, amount: Decimal) -> Share:
        self.taken.add((order.pk, is_return_of(order, amount)))
        items = [order.item] if order.item else []
        return Share(customer_id=order.customer_id, amount=amount, order=order, items=items)

    def _batch_of(self, line: BankLine) -> list[Order]:
        """Only those of the line's IBAN, when it has one."""
        found = OUR_IDS.search(f"{line.batch_id} {line.text}")
        if not found:
            return []
        if (batch := found["batch"]) not in self.batches:
            by_iban = self.batches.setdefault(batch, defaultdict(list))
            for order in self._known(_orders().filter(batch=batch).order_by("pk")):
                by_iban[""].append(order)
                by_iban[order.iban].append(order)
        return self.batches[batch][line.iban]

    def _look_up(self, end_to_end_ids: set[str]) -> None:
        for order in self._known(_orders().filter(Order.known_as(end_to_end_ids)).order_by("pk")):
            self.parts.setdefault(order.end_to_end_id, []).append(order)

    def _known(self, orders: QuerySet[Order]) -> list[Order]:
        """One object for each order, so that a payment and its return change the same one."""
        return [self.orders.setdefault(order.pk, order) for order in orders]

    @cached_property
    def _items(self) -> dict[str, list[Item]]:
        entries = ledger.entries_referred_to(w for line in self.lines for w in references_in(line))
        found = defaultdict(list)
        items = Item.objects.filter(entry__in=entries.filter(kind__in=INVOICED))
        for item in items.select_related("entry"):
            found[ledger.bare(item.entry.reference)].append(item)
        return found

    @cached_property
    def _open_items_by_iban(self) -> dict[str, dict[str, list[Item]]]:
        ibans = {line.iban for line in self.lines if line.iban}
        current = Customer.objects.filter(iban__in=ibans).values_list("pk", "iban")
        former = Mandate.objects.filter(iban__in=ibans).values_list("customer", "iban")
        original = Mandate.objects.filter(original_iban__in=ibans)
        holders = {*current, *former, *original.values_list("customer", "original_iban")}
        items = defaultdict(list)
        for item in ledger.open_items().filter(customer__in={pk for pk, _ in holders}):
            items[item.customer_id].append(item)
        found: dict[str, dict[str, list[Item]]] = defaultdict(dict)
        for customer_id, iban in holders:
            found[iban][customer_id] = items[customer_id]
        return found


def _orders() -> QuerySet[Order]:
    return Order.objects.select_related("item__entry")


def references_in(line: BankLine) -> Iterator[str]:
    """All that could be an invoice's number: "nr2026 000123" also gives "2026000123"."""
    text = OUR_IDS.sub(" ", f"{line.text} {line.end_to_end_id}")
    words = re.findall(r"[A-Z]+|[0-9]+", text.upper())[:MOST_WORDS]
    for start in range(len(words)):
        for end in range(start, min(start + MOST_PARTS_OF_A_REFERENCE, len(words))):
            joined = "".join(words[start : end + 1])
            if len(joined) >= SHORTEST_REFERENCE and not joined.isalpha():
                yield joined
