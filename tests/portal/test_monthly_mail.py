import pytest
from django.utils import timezone

from apps.portal import operations
from kestrel.mail.models import Mail
from tests.support.billing import costs
from tests.support.bus import drain
from tests.support.contracts import add_household
from tests.support.metering import upload_flat
from tests.support.portal import logged_in


def mails():
    drain("portal.summaries")
    operations.send_monthly_mail(now=timezone.now())
    return list(Mail.objects.all())


@pytest.mark.parametrize(
    ("language", "subject", "used", "point"),
    [
        ("en", "Your energy in September 2026", "288.000 kWh (a year earlier: 576.000)", "."),
        ("nl", "Uw energie in september 2026", "288,000 kWh (een jaar eerder: 576,000)", ","),
    ],
)
def test_last_months_usage_and_cost_are_mailed_once(api, language, subject, used, point):
    add_household(api, customer={"language": language}, from_="2025-01-01")
    upload_flat(api, "2025-09-01", "2025-10-01", 0.2)
    upload_flat(api, "2026-09-01", "2026-10-01", 0.1)
    total = costs(api, "2026-09-01", "2026-10-01")["total"]

    [mail] = mails()

    assert mail.subject == subject
    assert used in mail.body
    assert total.replace(".", point) in mail.body
    assert mails() == [mail]


def test_it_waits_a_week_for_the_last_readings_and_then_says_what_it_lacks(api, clock):
    add_household(api, customer={"language": "en"})
    add_household(api, 2)
    upload_flat(api, "2026-09-01", "2026-09-29", 0.1)
    assert mails() == []

    clock.set("2026-10-08T00:00:00+02:00")

    [mail] = mails()
    assert "Note: Incomplete" in mail.body
    assert "Note: Readings are missing, and count as zero\n" in mail.body


def test_a_customer_can_switch_it_off(api):
    add_household(api)
    upload_flat(api, "2026-09-01", "2026-10-01", 0.1)

    logged_in().post("/account/preferences/", {"language": "en"})

    assert mails() == []
