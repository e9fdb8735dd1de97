"""A slow, exact bill, worked out quarter-hour by quarter-hour from the API's own forms.

It shares no code with Kestrel's rating. It knows windows, dynamic gas, extras and what was shared,
for use within the first tax band.
"""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from itertools import pairwise
from zoneinfo import ZoneInfo

HERE = ZoneInfo("Europe/Amsterdam")


def cents(amount):
    whole = int(abs(amount) * 100 + Fraction(1, 2))
    return Fraction(whole if amount >= 0 else -whole, 100)


def quarters(start, end):
    at, stop = (datetime.combine(day, time(), HERE).astimezone(UTC) for day in (start, end))
    while at < stop:
        yield at.astimezone(HERE)
        at += timedelta(minutes=15)


def window_at(local, windows):
    clock = f"{local.hour:02}:{local.minute:02}"
    for each in windows:
        first, end = each["from"], each["to"]
        in_time = first <= clock < end if first < end else clock >= first or clock < end
        on_day = local.isoweekday() in each.get("weekdays", range(8))
        if in_time and on_day and local.month in each.get("months", range(13)):
            return each["name"]
    return "other"


def row_on(rows, day):
    return next((row for row in reversed(rows) if row["from"] <= str(day)), None)


class Part:
    def __init__(self, start, end, product, taxes):
        self.start, self.days = start, (end - start).days
        self.price, self.tax = row_on(product["prices"], start), row_on(taxes, start)
        self.imported, self.exported, self.value = Counter(), Counter(), 0
        self.lines, self.taken, self.given = [], 0, 0

    def add(self, kind, name, amount, vat=None):
        vat = Fraction(self.tax["vat"] if vat is None else vat)
        self.lines.append((kind, name, cents(amount), vat))

    def rate(self, name):
        return Fraction(self.price["rates"][name])


def exact_bill(
    start, end, *, product, extras, taxes, imported, exported, gas=None, factors=(), group=None
):
    """A household's amounts by (first day, kind, name), and its total. Volumes are thousandths.

    A `group` has its `from`, its `price`, and what was taken and given in each quarter, `shared`.
    """
    dated = [*product["prices"], *taxes, *extras, group or {}]
    shared = group["shared"] if group else [(0, 0)] * len(imported)
    days = {date.fromisoformat(x[key]) for x in dated for key in ("from", "to") if x.get(key)}
    edges = sorted({start, end} | {day for day in days if start < day < end})
    parts = [Part(first, stop, product, taxes) for first, stop in pairwise(edges)]

    every = zip(quarters(start, end), imported, exported, shared, strict=True)
    for local, used, fed, (taken, given) in every:
        part = [each for each in parts if each.start <= local.date()][-1]
        name, volume = window_at(local, product.get("windows", [])), Fraction(used - taken, 1000)
        part.taken += Fraction(taken, 1000)
        part.given += Fraction(given, 1000)
        if gas:
            volume *= Fraction((row_on(factors, local.date()) or {"factor": 1})["factor"])
            part.value += volume * Fraction(gas[local.date() - timedelta(days=local.hour < 6)])
        part.imported[name] += volume
        part.exported[name] += Fraction(fed - given, 1000)

    if gas:
        for part in parts:
            part.left = part.imported
            part.add("supply_market", None, part.value)
            part.add("markup", None, part.imported["other"] * Fraction(part.price["markup"]))
    else:
        _windows(parts, [*(each["name"] for each in product["windows"]), "other"])
    for part in parts:
        _extras(part, extras)
        part.add("standing_charge", None, part.days * Fraction(part.price["perDay"]))
        band = part.tax["gas" if gas else "electricity"][0]
        part.add("energy_tax", None, (part.left.total() + part.taken) * Fraction(band["rate"]))
        if group:
            part.add("shared_in", None, part.taken * Fraction(group["price"]))
            part.add("shared_out", None, -part.given * Fraction(group["price"]), vat=0)

    amounts, bases = defaultdict(Fraction), defaultdict(Fraction)
    for part in parts:
        for kind, name, amount, vat in part.lines:
            amounts[str(part.start), kind, name] += amount
            bases[vat] += amount
    total = sum(base + cents(base * vat) for vat, base in bases.items())
    return {key: amount for key, amount in amounts.items() if amount}, total


def _windows(parts, names):
    netting, pool = [part for part in parts if part.tax["netting"]], 0
    for part in parts:
        part.left = Counter(part.imported)
    buckets = [(part, name) for part in netting for name in names]
    for part, name in buckets:
        pool += max(part.exported[name] - part.left[name], 0)
        part.left[name] = max(part.left[name] - part.exported[name], 0)
    for part, name in sorted(buckets, key=lambda bucket: -bucket[0].rate(bucket[1])):
        taken = min(pool, part.left[name])
        pool, part.left[name] = pool - taken, part.left[name] - taken
    for part in parts:
        for name in names:
            part.add("supply_window", name, part.left[name] * part.rate(name))
        own, share = Fraction(part.price["feedIn"]), Fraction(part.tax["feedInMinimum"] or 0)
        if part not in netting:
            paid = sum(part.exported[x] * max(own, share * part.rate(x)) for x in names)
            part.add("feed_in", None, -paid, vat=0)
        elif part is netting[-1]:
            part.add("feed_in", None, -pool * own, vat=0)


def _extras(part, extras):
    supply = sum(amount for kind, _, amount, _ in part.lines if kind != "feed_in")
    day = str(part.start)
    for each in extras:
        if each["from"] <= day < (each.get("to") or "9999"):
            quantity = {
                "once": each["from"] == day,
                "per_day": part.days,
                "per_unit": part.imported.total() + part.taken,
                "percent": supply / 100,
            }[each["kind"]]
            part.add("extra", each["text"], quantity * Fraction(each["value"]), each.get("vatRate"))


def by_line(lines):
    """The API's lines, added up in the form that `exact_bill` gives."""
    found = defaultdict(Fraction)
    for line in lines:
        key = line["from"], line["kind"], line["window"] or line["text"]
        found[key] += Fraction(line["amount"])
    return {key: amount for key, amount in found.items() if amount}
