"""A debt on the statutory path, and letters on paper."""

from datetime import timedelta
from io import BytesIO

from django.utils import timezone
from pypdf import PdfReader

from apps.desk import tasks
from tests.support.bank import entry
from tests.support.bus import drain
from tests.support.contracts import address
from tests.support.forms import OpenForm

ADMINISTRATOR = {
    "name": "Sample Bewind",
    "email": "office@bewind.example",
    "phone": "+31201234567",
    "reference": "D-77",
    "address": address("Postbus", "99"),
}


def in_days(count):
    return str(timezone.localdate() + timedelta(days=count))


def wait(clock, days):
    drain()
    clock.advance(timedelta(days=days))
    tasks.review_decisions()
    drain()


def step(api, kind, expect=201, **more):
    body = {"kind": kind, "evidence": f"Evidence of {kind}", "by": "desk"} | more
    return api.post("/customers/C-1/arrears/steps", body, expect=expect).json()


def offer(api):
    api.post("/customers/C-1/arrears/offers", {"terms": 6, "by": "desk"}, expect=201)


def remind(api, clock, times=1):
    for _ in range(times):
        api.post("/customers/C-1/reminders", expect=201)
        wait(clock, 15)


def read_the_bank(bank):
    bank.report(entry("0.01", on=in_days(0)))


def walk_the_path(api, bank, clock):
    remind(api, clock)
    offer(api)
    step(api, "contact")
    step(api, "signal")
    remind(api, clock, 2)
    read_the_bank(bank)


def path(api):
    return api.get("/customers/C-1/arrears", expect=200).json()


def decide(api, expect=201, **more):
    body = {"on": in_days(14), "reason": "No answer", "by": "head of billing"} | more
    return api.post("/customers/C-1/arrears/end-supply", body, expect=expect).json()


def print_all(staff, **typed):
    """The run's address in the admin, and the text of each page of its PDF."""
    drain()
    run = OpenForm(staff, "/admin/desk/letter/do/print_all/").send(**typed).url
    run = run.removesuffix("change/")
    pages = PdfReader(BytesIO(staff.get(f"{run}do/pdf/").content)).pages
    return run, [" ".join(page.extract_text().split()) for page in pages]


def mark_posted(staff, run, **typed):
    return OpenForm(staff, f"{run}do/mark_posted/").send(**typed)
