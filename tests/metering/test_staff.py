import pytest

from apps.metering.models import Edit, Finding, Meter, Point, RegisterReading
from apps.metering.queries import Quality
from tests.support.contracts import EAN, add_connection, ean_of
from tests.support.metering import findings, registers, stored, upload, upload_registers
from tests.support.staff import staff_client

DAY = "2026-10-05"
ADMIN = "/admin/metering"
CONFIRMED = {"_confirmed": "1", "reason": "The customer phoned"}


@pytest.fixture
def clerk(api):
    add_connection(api)
    return staff_client("Metering")


def press(clerk, path, **fields):
    response = clerk.post(f"{ADMIN}/{path}/", CONFIRMED | fields)
    assert response.status_code == 302, response.context["form"].errors


def hourly(*totals):
    return [registers(f"{DAY}T{hour:02}:00:00+02:00", total) for hour, total in enumerate(totals)]


def test_an_edit_outranks_uploads_and_every_version_stays_visible(api, clerk):
    upload(api, DAY, [0.411, 0.1])

    press(
        clerk,
        f"point/{EAN}/do/edit",
        direction="import",
        starts_at=f"{DAY} 00:00",
        amounts="0,222 0.3",
    )

    assert upload(api, DAY, 0.9)["ignored"] == 1
    assert (stored(DAY).values[:2].tolist(), stored(DAY).qualities[0]) == (
        [222, 300],
        Quality.EDITED,
    )
    page = clerk.get(f"{ADMIN}/point/{EAN}/day/", {"day": DAY}).text
    assert "<del>0.411</del>" in page
    assert "<b>0.222</b>" in page
    assert "The customer phoned" in page


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"reason": ""}, "required"),
        ({"amounts": "-1"}, "greater than"),
        ({"starts_at": f"{DAY} 00:07"}, "whole quarter"),
    ],
)
def test_an_edit_needs_a_reason_and_sound_values(api, clerk, fields, error):
    upload(api, DAY, 0.4)
    edit = CONFIRMED | {"direction": "import", "starts_at": f"{DAY} 00:00", "amounts": "1"}

    assert error in clerk.post(f"{ADMIN}/point/{EAN}/do/edit/", edit | fields).text
    assert stored(DAY).values.sum() == 400


def test_large_values_are_accepted_in_bulk_and_stay_so_when_sent_again(api, clerk):
    add_connection(api, ean=ean_of(2))
    for ean in (EAN, ean_of(2)):
        upload(api, DAY, 50, ean=ean)
    assert findings(api) == ["impossible_value"] * 2

    press(
        clerk,
        "finding",
        action="accept",
        _selected_action=[each.pk for each in Finding.objects.all()],
    )
    upload(api, DAY, 50)

    assert (stored(DAY).values[0], stored(DAY).held.any(), stored(DAY).versions) == (
        50_000,
        False,
        [2],
    )
    assert findings(api) == []
    assert {each.closed_by for each in Finding.objects.all()} == {"Metering"}


def test_a_rejected_value_becomes_an_estimate_that_gives_way_to_a_later_reading(api, clerk):
    upload(api, DAY, [0.1, 50, 0.3])
    findings(api)

    press(clerk, f"finding/{Finding.objects.get().pk}/do/reject")
    assert (stored(DAY).values[1], stored(DAY).estimated[1], findings(api)) == (200, True, [])

    assert upload(api, DAY, [None, 0.25])["corrected"] == 1


@pytest.mark.parametrize(
    ("verdict", "totals", "by_hour"),
    [
        ("accept", (100, 101, 7, 8), [1000, 1000, 1000]),
        ("reject", (100, 101, 7, 105), [1000, 2000, 2000]),
    ],
)
def test_staff_decide_on_a_fallen_register(api, clerk, verdict, totals, by_hour):
    upload_registers(api, *hourly(*totals))

    press(clerk, f"finding/{Finding.objects.get().pk}/do/{verdict}")

    series = stored(DAY)
    assert series.values[:12].reshape(3, 4).sum(axis=1).tolist() == by_hour
    assert (series.held.any(), findings(api)) == (False, [])


def test_a_mistyped_register_reading_is_discarded_and_can_be_restored(api, clerk):
    upload_registers(api, *hourly(100, 1010, 102, 103))
    typo = RegisterReading.objects.get(total=1_010_000)

    press(clerk, f"registerreading/{typo.pk}/do/discard")
    assert (stored(DAY).values.sum(), findings(api)) == (3000, [])

    press(clerk, f"registerreading/{typo.pk}/do/restore")
    assert findings(api) == ["falling_register", "impossible_value"]


def test_a_dismissed_warning_stays_closed_for_its_episode(api, clerk):
    upload(api, "2026-10-04", 5.1)
    findings(api)

    press(clerk, f"finding/{Finding.objects.get().pk}/do/accept")
    upload(api, DAY, 5.1)

    assert findings(api) == []


def test_a_meters_multiplier_applies_to_all_its_advances(api, clerk):
    upload_registers(api, *hourly(100))
    press(
        clerk,
        f"point/{EAN}/do/enter_registers",
        read_at=f"{DAY} 01:00",
        meter="M-1",
        import_total="100.1",
    )

    press(clerk, f"meter/{Meter.objects.get().pk}/change", multiplier="40")

    assert stored(DAY).values.sum() == 4000


def test_support_may_look_at_every_page_and_change_nothing(api, clerk):
    upload_registers(api, *hourly(100, 7))
    press(clerk, f"point/{EAN}/do/edit", direction="export", starts_at=f"{DAY} 00:00", amounts="1")
    support = staff_client("Support")

    for model in (Edit, Finding, Meter, Point, RegisterReading):
        name = model._meta.model_name
        assert EAN in support.get(f"{ADMIN}/{name}/", {"q": EAN}).text.partition("result_list")[2]
        assert support.get(f"{ADMIN}/{name}/{model.objects.first().pk}/change/").status_code == 200
    assert support.post(f"{ADMIN}/point/{EAN}/do/edit/", CONFIRMED).status_code == 403
    assert staff_client("Operations").get(f"{ADMIN}/point/{EAN}/day/").status_code == 403
