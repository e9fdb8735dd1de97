from datetime import date
from decimal import Decimal

from django.core.management import call_command

from apps.billing.collection import tasks
from kestrel.core.periods import DAY, add_months
from kestrel.mail.models import Mail
from tests.support.bank import entry
from tests.support.billing import bill, invoices, send_total
from tests.support.bus import drain
from tests.support.contracts import IBAN, add_household
from tests.support.ledger import balance

START, END = date(2025, 1, 1), date(2026, 1, 1)


def test_a_households_year_ends_with_nothing_owed_and_books_that_pass_the_audit(api, bank, clock):
    def on(day):
        clock.set(f"{day}T12:00:00+01:00")
        return str(day)

    on(START)
    add_household(
        api, from_=START, to=END, instalment="150.00", customer={"mandateSignedOn": "2024-12-01"}
    )
    for month in range(12):
        first = add_months(START, month)
        bill(api, on(first))
        assert balance(api) == "150.00"
        file = bank.collect(first + 14 * DAY)
        [collected_on] = file.texts("ReqdColltnDt")
        bank.report(entry("150.00", batch=file.id, on=on(collected_on)))
        if month == 4:
            [id] = file.end_to_end_ids
            bank.report(entry("-150.00", end_to_end_id=id, returned="AM04", on=on("2025-05-19")))
            tasks.remind_who_is_late()
            drain("command.send_reminder")
            number = invoices(api)[-1]["number"]
            assert number in Mail.objects.get(key__startswith="reminder:").body
            bank.report(entry("150.00", text=f"factuur {number}", iban=IBAN, on=on("2025-05-26")))
        assert balance(api) == "0.00"

    on(END + DAY)
    send_total(api, START, END, 2000)
    bill(api, END)
    *instalments, settlement = invoices(api)
    assert len(instalments) == 12
    assert balance(api) == settlement["total"]
    assert Decimal(settlement["total"]) < 0
    bank.report(entry(settlement["total"], batch=bank.refund("C-1").id, on=on("2026-01-05")))

    assert balance(api) == "0.00"
    assert bank.balance == 1000 + 12 * 150 + Decimal(settlement["total"])
    drain()
    call_command("audit")
