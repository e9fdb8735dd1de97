"""Holding the hub's list of our connections against the contracts. It changes none of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from apps.contracts.models import Connection, Contract
from apps.contracts.queries import contracts_on
from apps.contracts.schemas.fields import Capacity
from apps.switching.models import Difference, MarketRequest, Reconciliation
from kestrel.core import notation
from kestrel.core.refusals import Refusal
from kestrel.core.tables import BadRow, Layout, Row, headed, keyword, read_tables
from kestrel.core.uploads import Upload

Kind = Difference.Kind

CONNECTIONS = Layout(
    name="the hub's connections",
    needs=headed("ean|ean code|ean id|aansluiting|ean aansluiting|connection"),
    may_have=headed(
        "from|start|startdatum|ingangsdatum|begindatum",
        "to|end|einddatum",
        "grid_operator|netbeheerder",
        "capacity|capaciteit|aansluitwaarde",
    ),
    identifiers=["ean"],
)
CAPACITY: TypeAdapter[str] = TypeAdapter(Capacity)
# The last day of the year 9999, also as a spreadsheet counts it.
NO_END = re.compile(r"9999|^2958465")
BATCH = 2000


class NothingToReconcile(Refusal):
    pass


class Listed(NamedTuple):
    row: int
    grid_operator: str
    capacity: str


@transaction.atomic
def reconcile(upload: Upload, *, on: date, now: datetime) -> Reconciliation:
    """A row that cannot be read is listed, and the others go on."""
    listed, unreadable = _read(upload, on)
    run = Reconciliation.objects.create(file=(upload.name or "an upload")[:255], on=on, made_at=now)
    found = [*unreadable]
    doubtful = {each.ean for each in unreadable}
    billed = contracts_on(on).order_by("connection")
    columns = ["pk", "connection", "connection__grid_operator", "connection__capacity"]
    for contract, ean, *ours in billed.values_list(*columns).iterator(BATCH):
        if theirs := listed.pop(ean, None):
            run.matched += 1
            if detail := _other_data(theirs, *ours):
                about = {"ean": ean, "contract": contract, "row": theirs.row}
                found.append(Difference(kind=Kind.OTHER_DATA, detail=detail, **about))
        elif ean not in doubtful:
            detail = "The hub does not have it for that day."
            found.append(
                Difference(kind=Kind.NOT_SUPPLIED, ean=ean, contract=contract, detail=detail)
            )
    found += [Difference(kind=Kind.NOT_BILLED, ean=k, row=v.row) for k, v in listed.items()]
    in_order = iter(sorted(found, key=lambda each: (each.kind, each.ean)))
    while batch := list(islice(in_order, BATCH)):
        _explain(batch, run)
        Difference.objects.bulk_create(batch)
    for kind, count in Counter(each.kind for each in found).items():
        setattr(run, kind, count)
    run.save()
    return run


def _read(upload: Upload, on: date) -> tuple[dict[str, Listed], list[Difference]]:
    """The connections that it has for that day. One may have a row for each of its periods."""
    listed, unreadable, has_rows = {}, [], False
    for row in _rows(upload):
        ean, has_rows = "", True
        try:
            row.check_width()
            ean = row.ean("ean")
            if _covers(row, on):
                listed[ean] = Listed(row.number, row.text("grid_operator"), row.text("capacity"))
        except BadRow as refusal:
            detail = f"{row.table.place(row.number)}: {refusal}"
            unreadable.append(
                Difference(kind=Kind.UNREADABLE, ean=ean, row=row.number, detail=detail)
            )
    if not has_rows:
        raise NothingToReconcile("There are no connections below the header.")
    if unreadable and not listed:
        raise NothingToReconcile(f"No connection could be read. {unreadable[0].detail}")
    return listed, unreadable


def _rows(upload: Upload) -> Iterator[Row]:
    for _, table in read_tables(upload, [CONNECTIONS]):
        yield from table


def _covers(row: Row, on: date) -> bool:
    has_begun = not row.has("from") or row.day("from") <= on
    is_open = not row.has("to") or bool(NO_END.search(row.text("to")))
    return has_begun and (is_open or on < row.day("to"))


def _other_data(theirs: Listed, grid_operator: str, capacity: str) -> str:
    """Both decide the grid fee."""
    try:
        their_capacity = CAPACITY.validate_python(theirs.capacity)
    except ValidationError:
        their_capacity = theirs.capacity
    pairs = [(theirs.grid_operator, grid_operator), (their_capacity, capacity)]
    return " ".join(
        f"The hub has {hubs}, and Kestrel {ours or 'none'}."
        for hubs, ours in pairs
        if hubs and keyword(hubs) != keyword(ours)
    )


def _explain(batch: Sequence[Difference], run: Reconciliation) -> None:
    """With what Kestrel knows that may account for it."""
    eans = [each.ean for each in batch]
    known = set(Connection.objects.filter(pk__in=eans).values_list("pk", flat=True))
    contracts = Contract.objects.filter(connection__in=eans).order_by("starts_on")
    latest = {each.connection_id: each for each in contracts}
    waiting = MarketRequest.objects.filter(ean__in=eans, status=MarketRequest.Status.OPEN)
    asked = {each.ean: each for each in waiting}
    for each in batch:
        each.reconciliation = run
        if each.kind == Kind.NOT_BILLED:
            contract = latest.get(each.ean)
            each.contract = contract.pk if contract else ""
            each.detail = _why_unbilled(contract, run.on, is_known=each.ean in known)
        if request := asked.get(each.ean):
            each.detail += f" A request is open: {request}."


def _why_unbilled(latest: Contract | None, on: date, *, is_known: bool) -> str:
    if latest is None:
        return "It has no contract." if is_known else "Kestrel does not know this connection."
    if latest.ends_on and latest.ends_on <= on:
        return f"Its contract ended on {notation.day(latest.ends_on)}."
    return f"Its contract starts on {notation.day(latest.starts_on)}."
