"""One search for a name, an e-mail address, an address, an EAN, an IBAN or a number."""

import re
from dataclasses import dataclass

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Func, Model, Q, QuerySet, TextField, Value
from django.db.models.functions import Replace

from apps.billing.models import Invoice
from apps.contracts.models import Connection, Contract, Customer, Mandate
from apps.metering.models import Point

MOST_FOUND = 25
LONGEST_SEARCH = 200

# With a space round every part, so that a house number can be matched whole.
ADDRESS = Func(
    Value(" "), Value(""), "street", "number", Replace("postcode", Value(" ")), "city", Value(""),
    function="concat_ws", output_field=TextField(),
)  # fmt: skip

LOOKALIKES = ["aáàâäãå", "cçćč", "eéèêë", "gğ", "iíìîï", "nñń", "oóòôöõø", "sşśš", "uúùûü", "zźżž"]
ANY_ACCENT = {letter: f"[{same}{same.upper()}]" for same in LOOKALIKES for letter in same}


@dataclass(frozen=True)
class Found:
    kind: str
    rows: list[Model]

    @property
    def is_cut(self) -> bool:
        return len(self.rows) == MOST_FOUND


def search(text: str, *, user: User | AnonymousUser) -> list[Found]:
    """Only what this user may see. A connection or an invoice also finds its customers."""
    text = " ".join(text.replace("\0", "")[:LONGEST_SEARCH].split())
    if not text:
        return []
    code = text.replace(" ", "").upper()
    connections = list(_connections(text, code)[:MOST_FOUND])
    invoices = list(Invoice.objects.filter(number__in=[text, code]))
    contracts = Contract.objects.filter(Q(pk__in=[text, code]) | Q(connection__in=connections))
    mandates = Mandate.objects.filter(Q(iban=code) | Q(reference=code))
    owners = [
        *contracts.values_list("customer", flat=True),
        *mandates.values_list("customer", flat=True),
        *(invoice.customer_id for invoice in invoices),
    ]
    named = Q(*map(_named, text.split())) | Q(email__icontains=text)
    keyed = Q(pk__in=[text, code, *owners]) | Q(iban=code)
    customers = Customer.objects.alias(line=ADDRESS).filter(named | keyed | _at_address(text))
    lists: dict[type[Model], list[Model]] = {
        Customer: [*customers.order_by("name", "pk")[:MOST_FOUND]],
        Connection: [*connections],
        Contract: [*contracts.select_related("connection").order_by("-starts_on")[:MOST_FOUND]],
        Invoice: [*invoices],
        Point: [*Point.objects.filter(ean=code)],
    }
    return [
        Found(str(model._meta.verbose_name_plural), rows)
        for model, rows in lists.items()
        if rows and user.has_perm(f"{model._meta.app_label}.view_{model._meta.model_name}")
    ]


def details_of(row: Model) -> list[object]:
    """What tells a row from its namesakes."""
    match row:
        case Customer():
            return [row.email, row.address_line if row.street else ""]
        case Contract():
            return [row.connection.address_line, row.starts_on, row.ends_on or "running"]
        case Invoice():
            return [row.get_kind_display(), row.issued_on, f"€ {row.total}"]
    return []


def _connections(text: str, code: str) -> QuerySet[Connection]:
    if re.fullmatch(r"[0-9]{18}", code):
        return Connection.objects.filter(ean=code)
    if re.fullmatch(r"[0-9]{6,17}", code):
        return Connection.objects.filter(ean__contains=code).order_by("ean")
    return Connection.objects.alias(line=ADDRESS).filter(_at_address(text)).order_by("ean")


def _named(word: str) -> Q:
    """Staff hear a name on the phone, without its accents."""
    return Q(name__iregex="".join(ANY_ACCENT.get(x, re.escape(x)) for x in word.lower()))


def _at_address(text: str) -> Q:
    """A house number must match whole, so that number 1 does not find 12."""
    joined = re.sub(r"\b([0-9]{4}) ([A-Za-z]{2})\b", r"\1\2", text.replace(",", " "))
    words = [f" {word} " if re.fullmatch(r"[0-9]{1,3}", word) else word for word in joined.split()]
    return Q(*(Q(line__icontains=word) for word in words or [text]))
