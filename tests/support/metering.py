"""Readings to test with, sent through the API. Amounts are in kWh, or in m³ where it says so."""

from datetime import date

from apps.metering import queries
from kestrel.core.periods import Period, midnight
from tests.support.bus import drain
from tests.support.contracts import EAN


def days(start, end=None):
    """A period from ISO dates; one day without `end`."""
    first = date.fromisoformat(start)
    return Period(first, date.fromisoformat(end)) if end else Period.day(first)


def reading(start, kwh=None, *, ean=EAN, **fields):
    """The body of one reading. `start` is an instant, or a date for its midnight."""
    amounts = {} if kwh is None else {"kwh": kwh}
    return {"ean": ean, "intervalStart": instant(start), **amounts, **fields}


def instant(text):
    return text if "T" in text else midnight(date.fromisoformat(text)).isoformat()


def upload(api, start, kwh=None, *, expect=200, **fields):
    return api.post("/readings", reading(start, kwh, **fields), expect=expect).json()


def upload_flat(api, start, end, each, *, unit="kwh", **fields):
    """The same amount in every quarter-hour from one date up to another."""
    count = len(queries.slots_of(days(start, end)))
    return upload(api, start, **{unit: [each] * count}, **fields)


def registers(read_at, total=None, *, ean=EAN, meter="M-1", **fields):
    """The body of one register reading; `total` is its import."""
    imported = {} if total is None else {"import": total}
    return {"ean": ean, "meter": meter, "readAt": instant(read_at), **imported, **fields}


def upload_registers(api, *readings, expect=200):
    return api.post("/register-readings", list(readings), expect=expect).json()


def stored(start, end=None, *, ean=EAN, direction="import"):
    """One channel's `Series`, with one-dimensional arrays."""
    usage = queries.read_usage([ean], days(start, end))
    series = usage.imports if direction == "import" else usage.exports
    arrays = (series.values, series.qualities, series.missing, series.held)
    return queries.Series(*(each[0] for each in arrays), series.versions)


def findings(api):
    """The kinds of the open findings, once the anomaly check has caught up."""
    drain("metering.anomalies")
    return sorted(each["kind"] for each in api.get("/findings", expect=200).json()["items"])
