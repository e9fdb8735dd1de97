"""One search for a name, an e-mail address, an address, an EAN, an IBAN or a number.

Each word may match the customer or the connection of a contract. The rarest word is looked up in
an index, and the others are checked on what that finds.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Max, Model, Q, QuerySet

from apps.billing.models import Invoice
from apps.contracts.models import (
    CONNECTION_WORDS,
    CUSTOMER_WORDS,
    FOLDING,
    Connection,
    Contract,
    Customer,
    Mandate,
    words_of,
)
from apps.contracts.schemas import clean_phone
from apps.metering.models import Point
from kestrel.core import notation

MOST_FOUND = 25
LONGEST_SEARCH = 200
MOST_WORDS = 8
# A word with this many matches narrows nothing down.
COMMON = 500
EAN = re.compile(r"[0-9]{18}")

Keys = QuerySet[Any, Any]


@dataclass(frozen=True)
class Found:
    kind: str
    rows: list[Model]

    @property
    def is_cut(self) -> bool:
        return len(self.rows) == MOST_FOUND


class Search:
    """For each kind of row, the queries of keys that together are what it finds."""

    def __init__(self, text: str, *, most: int | None = None) -> None:
        """With `most`, only that many contracts are looked for, and only once."""
        self.most = most
        self.text = " ".join(text.replace("\0", "")[:LONGEST_SEARCH].split())
        self.code = self.text.replace(" ", "").upper()
        joined = re.sub(r"\b([0-9]{4}) ([A-Za-z]{2})\b", r"\1\2", self.text.replace(",", " "))
        words = [self.code] if EAN.fullmatch(self.code) else joined.split()
        self.words = [x.lower().translate(FOLDING) for x in words[:MOST_WORDS] or [self.text]]

    def keys(self, model: type[Model]) -> list[Keys]:
        codes, contracts = [self.text, self.code], self._contracts
        if model is Contract:
            return [each.values("pk") for each in contracts]
        if model is Connection:
            own = self._own(Connection, CONNECTION_WORDS)
            return [own.values("pk"), *(each.values("connection") for each in contracts)]
        if model is Invoice:
            return [self._invoices.values("pk")]
        assert model is Customer
        return [
            self._own(Customer, CUSTOMER_WORDS).values("pk"),
            Customer.objects.filter(Q(pk__in=codes) | Q(iban=self.code)).values("pk"),
            Mandate.objects.filter(Q(iban=self.code) | Q(reference__in=codes)).values("customer"),
            self._invoices.values("customer"),
            *(each.values("pk") for each in self._by_details()),
            *(each.values("customer") for each in contracts),
        ]

    def _by_details(self) -> Iterator[QuerySet[Customer]]:
        """By a phone number however it is written, the chamber of commerce, the administrator."""
        if self.code.isdecimal():
            yield Customer.objects.filter(chamber_of_commerce=self.code)
        administered = Customer.objects.exclude(administrator_name="")
        theirs = Q(*(Q(administrator_name__icontains=word) for word in self.text.split()))
        theirs |= Q(administrator_email__iexact=self.text)
        theirs |= Q(administrator_reference__iexact=self.text)
        with suppress(ValueError):
            if phone := clean_phone(self.text):
                theirs |= Q(administrator_phone=phone)
                yield Customer.objects.filter(Q(phone=phone) | Q(other_phone=phone))
        if self.text:
            yield administered.filter(theirs)

    def _own(self, model: type[Customer | Connection], fields: tuple[str, ...]) -> QuerySet[Any]:
        rows = model.objects.alias(words=words_of(*fields))
        if self._rarest is not None:
            rows = rows.filter(pk__in=self._rarest[model is Connection])
        return rows.filter(*(_has("words", word) for word in self.words))

    @cached_property
    def _contracts(self) -> list[QuerySet[Contract]]:
        rows: QuerySet[Contract] = Contract.of_any_status.alias(
            theirs=words_of(*CUSTOMER_WORDS, through="customer__"),
            its=words_of(*CONNECTION_WORDS, through="connection__"),
        )
        if self._rarest is not None:
            rows = rows.filter(Q(customer__in=self._rarest[0]) | Q(connection__in=self._rarest[1]))
        rows = rows.filter(*(_has("theirs", word) | _has("its", word) for word in self.words))
        if self.most:
            rows = Contract.of_any_status.filter(
                pk__in=[*rows.values_list("pk", flat=True)[: self.most]]
            )
        return [rows, Contract.of_any_status.filter(pk__in=[self.text, self.code])]

    @cached_property
    def _rarest(self) -> tuple[list[str], list[str]] | None:
        """The customers and connections that have it. None where no word is rare."""
        if EAN.fullmatch(self.code):  # They begin alike, so the index of words hardly helps.
            return [], [self.code]
        tables = [
            Customer.objects.alias(words=words_of(*CUSTOMER_WORDS)).values_list("pk", flat=True),
            Connection.objects.alias(words=words_of(*CONNECTION_WORDS)).values_list(
                "pk", flat=True
            ),
        ]
        # The index has runs of three letters.
        for word in sorted(filter(re.compile(r"\w{3}").search, self.words), key=len, reverse=True):
            customers, eans = (list(x.filter(_has("words", word))[:COMMON]) for x in tables)
            if len(customers) + len(eans) < COMMON:
                return customers, eans
        return None

    @cached_property
    def _invoices(self) -> QuerySet[Invoice]:
        """By a number's start or its last digits. An invoice's key is the digits of its number."""
        if not (parts := re.fullmatch(r"(\D*)([0-9]{3,12})", self.code)):
            return Invoice.objects.filter(number__in=[self.text, self.code])
        last, step = Invoice.objects.aggregate(last=Max("pk"))["last"] or 0, 10 ** len(parts[2])
        ending = range(int(parts[2]), last + 1, step)[-COMMON:]
        starting = Q(number__startswith=self.code) | Q(number=self.text)
        return Invoice.objects.filter(starting | Q(pk__in=ending, number__icontains=parts[1]))


def _has(words: str, word: str) -> Q:
    """House number 12 finds 12a, and not 120."""
    if re.fullmatch(r"[0-9]{1,3}", word):
        return Q(**{f"{words}__regex": f" {word}[^0-9]"})
    return Q(**{f"{words}__contains": word})


def search(text: str, *, user: User | AnonymousUser) -> list[Found]:
    """Only what this user may see."""
    asked = Search(text, most=MOST_FOUND)
    if not asked.text:
        return []
    lists: dict[type[Model], QuerySet[Any]] = {
        Customer: Customer.objects.prefetch_related("contracts__connection").order_by("name", "pk"),
        Connection: Connection.objects.order_by("ean"),
        Contract: Contract.objects.select_related("connection").order_by("-starts_on"),
        Invoice: Invoice.objects.defer("lines", "statement", "basis").order_by("-pk"),
    }
    for model, rows in lists.items():
        keys = [key for each in asked.keys(model) for x in each[:MOST_FOUND] for key in x.values()]
        lists[model] = rows.filter(pk__in=keys)[:MOST_FOUND]
    lists[Point] = Point.objects.filter(ean=asked.code)
    return [
        Found(str(model._meta.verbose_name_plural), list(rows))
        for model, rows in lists.items()
        if user.has_perm(f"{model._meta.app_label}.view_{model._meta.model_name}") and rows
    ]


def details_of(row: Model) -> list[object]:
    """What tells a row from its namesakes."""
    match row:
        case Customer():
            supplied = dict.fromkeys(each.connection.address_line for each in row.contracts.all())
            return [
                row.email,
                notation.phone(row.phone),
                "; ".join(list(supplied)[:3]) or row.address_line,
            ]
        case Contract():
            until = notation.short_day(row.ends_on) if row.ends_on else "running"
            return [row.connection.address_line, notation.short_day(row.starts_on), until]
        case Invoice():
            issued_on = notation.short_day(row.issued_on)
            return [row.get_kind_display(), issued_on, notation.euros(row.total)]
    return []
