"""A small supplier's four months of work, in rounds, and what it was told had been stored."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.support import contracts as forms
from tests.support.billing import SUPPLIER

ZONE = ZoneInfo("Europe/Amsterdam")
QUARTER = timedelta(minutes=15)
UPLOADS_LAST_SECONDS = 2  # in each round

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
    def __init__(self, client, chance):
        self.client, self.web = client, client.web
        self.chance = chance
        self.acknowledged = []
        self.moves = {}
        self.bill_runs = []
        self._moving_at = {each: chance.uniform(0.35, 1) for each in NEW_ADDRESSES}
        self._days_sent = 0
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

    def round(self, *, progress):
        """All at once: the days up to this share of them, corrections, two bill runs and moves."""
        days = DAYS[self._days_sent : round(progress * len(DAYS))]
        self._days_sent += len(days)
        uploads = [[self._reading(ean, day) for ean in EANS] for day in days]
        for _ in range(4):
            corrected = self.chance.sample(self._planned, 2)
            uploads.append([self._reading(ean, day) for ean, day in corrected])
        uploads += self.chance.choices(uploads, k=2)
        self.chance.shuffle(uploads)
        moving = [each for each, at in self._moving_at.items() if at <= progress]
        jobs = [
            partial(self.upload, uploads[::2]),
            partial(self.upload, uploads[1::2]),
            *[partial(self.bill, until=DAYS[self._days_sent - 1])] * 2,
            *(partial(self.move, each) for each in moving if each not in self.moves),
        ]
        with ThreadPoolExecutor(len(jobs)) as pool:
            for future in [pool.submit(job) for job in jobs]:
                future.result()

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
            assert self.client.post("/readings", body, key=False)["rejected"] == []
            self.acknowledged.extend(readings)
            time.sleep(UPLOADS_LAST_SECONDS / len(uploads))

    def bill(self, *, until):
        self.bill_runs.append(self.client.post("/bill-runs", {"until": f"{until}"})["id"])

    def move(self, household):
        days = {"moveOutOn": f"{MOVING_DAY}", "moveInOn": f"{MOVING_DAY}"}
        body = {"contract": f"CT-{household}", "newEan": new_ean(household), **days}
        self.moves[household] = self.client.post("/moves", body)["id"]

    def _reading(self, ean, day):
        """Later ones are recorded later, so the order in which they arrive does not matter."""
        self._planned.append((ean, day))
        self._recorded_at += timedelta(seconds=1)
        quarters = (midnight(day + timedelta(1)) - midnight(day)) // QUARTER
        return Reading(ean, day, self._recorded_at, self.chance.choices(range(20, 400), k=quarters))
