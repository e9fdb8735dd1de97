from lxml import html

from tests.support.forms import OpenForm


def timeline(staff, page=1):
    found = html.fromstring(
        staff.get("/admin/contracts/customer/C-1/change/", {"timeline": page}).text
    )
    return [row[1].text for row in found.xpath("//table[caption='Timeline']//tr")]


def test_the_timeline_is_in_order_within_a_day_and_goes_on_to_the_start(api, billed, staff, clock):
    def goodwill(hour, reason):
        clock.set(f"2026-10-07T{hour:02}:00:00+02:00")
        body = {"amount": "1.00", "reason": reason}
        api.post("/customers/C-1/goodwill", body, expect=201)

    for hour in range(16):
        goodwill(hour, f"at {hour}")
    clock.set("2026-10-07T17:00:00+02:00")
    OpenForm(staff, "/admin/contracts/customer/C-1/do/invite/").send()
    goodwill(18, "last")

    first, second = timeline(staff), timeline(staff, 2)

    assert first[0].endswith("last")
    assert any("Invite to the portal" in each for each in first[1:3])
    assert first[3].endswith("at 15")
    assert "CT-1 starts" in second[-1]
    assert sum("Goodwill" in each for each in first + second) == 17
