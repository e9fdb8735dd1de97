from concurrent.futures import wait
from datetime import date

import pytest
from django.db import DatabaseError, IntegrityError, transaction

from apps.billing.ledger.models import ClosedMonth, Entry, Posting, Role
from tests.support.database import in_thread
from tests.support.ledger import book


def close(api, month, expect=201):
    return api.post("/ledger/closed-months", {"month": month}, expect=expect).json()


def test_what_arrives_for_a_closed_month_is_booked_on_the_first_open_day(api, payer):
    close(api, "2026-08")
    entry = Entry.objects.get(pk=book("N-1001", "121.00", on="2026-07-15"))
    assert (entry.dated_on, entry.booked_on) == (date(2026, 7, 15), date(2026, 9, 1))


def test_the_database_keeps_a_closed_month_closed(api, payer):
    entry = book("N-1001", "121.00", on="2026-08-31")
    close(api, "2026-08")
    with pytest.raises(IntegrityError, match="closed month"):
        Posting.objects.bulk_create(
            Posting(entry_id=entry, booked_on="2026-08-31", role=Role.BANK, amount=amount)
            for amount in (1, -1)
        )
    with pytest.raises(DatabaseError, match="Cannot update or delete"):
        ClosedMonth.objects.all().delete()


def test_only_a_month_that_is_over_and_open_can_be_closed(api):
    assert close(api, "2026-10", expect=409)["code"] == "month_not_over"
    close(api, "2026-09")
    assert close(api, "2026-08", expect=409)["code"] == "month_already_closed"
    assert api.get("/ledger/closed-months").json()["items"] == [{"month": "2026-09"}]


def test_closing_waits_for_whoever_is_booking(api, payer):
    with transaction.atomic():
        book("N-1001", "121.00", on="2026-09-30")
        closing = in_thread(lambda: close(api, "2026-09"))
        assert not wait([closing], timeout=0.3).done
    assert closing.result(30) == {"month": "2026-09"}
