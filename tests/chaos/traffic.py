"""A small supplier's four months of work, in rounds, and what it was told had been stored."""

import time
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple
from uuid import uuid4
from zoneinfo import ZoneInfo

import urllib3

from tests.support import contracts as forms
from tests.support.billing import SUPPLIER
from tests.support.processes import eventually

ZONE = ZoneInfo("Europe/Amsterdam")
QUARTER = timedelta(minutes=15)
UPLOADS_LAST_SECONDS = 2  # in each round, so they are still going when its fault strikes

# Last year's: all in the past, recent enough to be corrected, and across a change of the clock.
YEAR = datetime.now(ZONE).year - 1
START, MOVING_DAY, END = date(YEAR, 2, 1), date(YEAR, 3, 10), date(YEAR, 6, 1)
DAYS = [START + timedelta(days) for days in range((END - START).days)]

RATE, STANDING_CHARGE, GRID_FEE, TAX, VAT = "0.23457", "0.20", "1.00", "0.10154", "0.21"
HOUSEHOLDS = range(1, 9)
NEW_ADDRESSES = {1: "connected", 2: "not_connected", 3: "connected", 4: "not_connected"}


def midnight(day):
    return datetime(day.year, day.month, day.day, tzinfo=ZONE).astimezone(UTC)


def new_ean(household):
    return forms.ean_of(100 + household)


EANS = [*map(forms.ean_of, HOUSEHOLDS), *map(new_ean, NEW_ADDRESSES)]


class Reading(NamedTuple):
    ean: str
    day: date
    recorded_at: datetime
    watt_hours: list[int]


class Traffic:
    def __init__(self, web, chance):
        self.web = web
        self.chance = chance
        self.acknowledged = []
        self.moves = {}
        self.bill_runs = []
        self.collections = []
        self.unanswered = []
        self._planned = []
        self._recorded_at = midnight(END)

    def set_up(self):
        self.web.put("/supplier", SUPPLIER)
        bands = [{"upTo": 10**6, "rate": TAX}]
        taxes = {"from": f"{YEAR}-01-01", "vat": VAT, "netting": True, "reductionPerYear": "0"}
        self.web.put("/tax-rates", [taxes | {"electricity": bands, "gas": bands}])
        price = {"from": f"{YEAR}-01-01", "rate": RATE, "perDay": STANDING_CHARGE}
        self.web.post("/products", forms.product_form(prices=[price]))
        fees = [{"from": f"{YEAR}-01-01", "perDay": GRID_FEE}]
        for number in HOUSEHOLDS:
            ean, customer = forms.ean_of(number), f"C-{number}"
            self.web.post(
                "/customers", forms.customer_form(id=customer, mandateSignedOn=f"{START}")
            )
            self.web.post("/connections", forms.connection_form(ean=ean, gridFees=fees))
            terms = {"customer": customer, "ean": ean, "from": f"{START}", "invoicing": "monthly"}
            self.web.post("/contracts", forms.contract_form(id=f"CT-{number}", **terms))
        for number, status in NEW_ADDRESSES.items():
            connection = forms.connection_form(ean=new_ean(number), status=status, gridFees=fees)
            self.web.post("/connections", connection)

    def rounds(self, count):
        """Each round is a list of jobs, to be run at once."""
        first_possible = DAYS.index(MOVING_DAY) * count // len(DAYS)
        moving = {each: self.chance.randrange(first_possible, count) for each in NEW_ADDRESSES}
        for number in range(count):
            days = DAYS[len(DAYS) * number // count : len(DAYS) * (number + 1) // count]
            uploads = [[self._reading(ean, day) for ean in EANS] for day in days]
            for _ in range(4):
                corrected = self.chance.sample(self._planned, 2)
                uploads.append([self._reading(ean, day) for ean, day in corrected])
            uploads += self.chance.choices(uploads, k=2)
            self.chance.shuffle(uploads)
            yield [
                partial(self.upload, uploads[::2]),
                partial(self.upload, uploads[1::2]),
                partial(self.bill, until=days[0]),
                partial(self.bill, until=days[-1]),
                self.collect,
                *(partial(self.move, each) for each in moving if moving[each] == number),
            ]

    def upload(self, uploads):
        for readings in uploads:
            body = [
                {
                    "ean": ean,
                    "intervalStart": midnight(day).isoformat(),
                    "recordedAt": recorded_at.isoformat(),
                    "kwh": [f"0.{each:03}" for each in watt_hours],
                }
                for ean, day, recorded_at, watt_hours in readings
            ]
            assert self._insist("/readings", body, key=False)["rejected"] == []
            self.acknowledged.extend(readings)
            time.sleep(UPLOADS_LAST_SECONDS / len(uploads))

    def bill(self, *, until):
        self.bill_runs.append(self._insist("/bill-runs", {"until": f"{until}"})["id"])

    def collect(self):
        collect_on = datetime.now(ZONE).date() + timedelta(days=30)
        answer = self._insist("/collections", {"collectOn": f"{collect_on}"}, or_else="nothing")
        if "id" in answer:
            self.collections.append(answer["id"])

    def move(self, household):
        days = {"moveOutOn": f"{MOVING_DAY}", "moveInOn": f"{MOVING_DAY}"}
        body = {"contract": f"CT-{household}", "newEan": new_ean(household), **days}
        self.moves[household] = self._insist("/moves", body)["id"]

    def _reading(self, ean, day):
        """Later ones are recorded later, so the order in which they arrive does not matter."""
        self._planned.append((ean, day))
        self._recorded_at += timedelta(seconds=1)
        quarters = (midnight(day + timedelta(1)) - midnight(day)) // QUARTER
        return Reading(ean, day, self._recorded_at, self.chance.choices(range(20, 400), k=quarters))

    def _insist(self, path, body, *, key=True, or_else=None):
        """As a good client does: the same request until it is answered, and never after that."""
        headers = {"Idempotency-Key": str(uuid4())} if key else {}

        def answered():
            try:
                response = self.web.send("POST", path, body, headers=headers)
            except urllib3.exceptions.HTTPError:
                self.unanswered.append(path)
                return None
            answer = response.json()
            if response.status == 503 or answer.get("code") == "still_running":
                return None
            assert response.status < 300 or (or_else and or_else in answer["code"]), answer
            return answer

        return eventually(answered, seconds=180)
