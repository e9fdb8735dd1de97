from tests.support.contracts import add_customer
from tests.support.desk import in_days, wait
from tests.support.forms import OpenForm
from tests.support.staff import staff_client

MARKUP = "<b>Meter</b> hums"


def add(api, expect=201, **body):
    body = {"text": MARKUP, "by": "phone system"} | body
    return api.post("/customers/C-1/notes", body, expect=expect).json()


def due(api):
    return [each["id"] for each in api.get("/notes", {"due": True}).json()["items"]]


def test_a_complaint_is_due_after_14_days_until_it_is_answered(api, clock):
    add_customer(api)
    add(api, kind="call")
    complaint = add(api, kind="complaint")
    wait(clock, 13)
    assert due(api) == []
    wait(clock, 1)
    assert due(api) == [complaint["id"]]
    url, answer = f"/notes/{complaint['id']}", {"answer": "Replaced", "by": "desk"}
    api.patch(url, {"answerBy": None}, expect=422)
    api.post(f"{url}/close", answer, expect=200)
    assert due(api) == []
    api.post(f"{url}/close", answer, expect=409)


def test_slips_are_refused(api):
    add(api, expect=404)
    add_customer(api)
    assert add(api, expect=422, owner="nobody")["code"] == "unknown_owner"
    add(api, expect=422, answerBy=in_days(-1))
    add(api, expect=422, text=" ")


def test_staff_note_a_call_hand_it_over_and_find_it_on_the_start_page(api):
    add_customer(api)
    support, billing = staff_client("Support"), staff_client("Billing")
    form = OpenForm(support, "/admin/desk/note/add/?customer=C-1")
    timeline = support.get(form.send(text=MARKUP, answer_by=in_days(0)).url).text
    assert timeline.count("&lt;b&gt;Meter") == 1
    assert "for Support to answer by 6 October 2026" in timeline
    assert ["&lt;b&gt;Meter" in x.get("/admin/").text for x in (support, billing)] == [True, False]

    page = f"/admin/desk/note/{due(api)[0]}/"
    OpenForm(support, f"{page}change/").send(owner=billing.session["_auth_user_id"])
    assert ["&lt;b&gt;Meter" in x.get("/admin/").text for x in (support, billing)] == [False, True]
    assert "&lt;b&gt;Meter" in billing.get("/admin/desk/note/?waiting=mine").text
    OpenForm(billing, f"{page}do/close/").send(answer="Called back")
    assert due(api) == []
    assert "answered by Billing: Called back" in (
        support.get("/admin/contracts/customer/C-1/change/").text
    )
    OpenForm(billing, f"{page}do/reopen/").send()
    assert len(due(api)) == 1
