"""What must hold for all pages. They walk the URL patterns, so a new page is covered too."""

from uuid import uuid4

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.views.defaults import server_error

from tests.portal.world import add_world, customer_paths, private_paths
from tests.support import pdfs
from tests.support.billing import add_supplier, bill, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, add_customer, add_household, address
from tests.support.metering import upload_flat
from tests.support.portal import logged_in, text_of
from tests.support.sharing import BAKERY, HOME, ROOF, add_street
from tests.support.staff import staff_client

MARKUP = '<img src=x onerror="alert(1)">'


def test_nobody_gets_past_the_login(api):
    for path in private_paths(add_world(api)):
        for answer in (Client().get(path), Client().post(path)):
            assert answer.status_code == 302, path
            assert "/login/?next=" in answer["Location"], path


def test_another_customer_finds_nothing_of_the_first(api):
    values = add_world(api, text="Secret")
    add_household(api, 2, connection={"address": address("Dorpsstraat", "5")})
    api.put("/supplier", api.get("/supplier").json() | {"name": "Sample Energy"}, expect=200)
    api.patch("/products/dynamic", {"onOffer": False}, expect=200)
    other = logged_in("C-2")

    for path, is_the_firsts in private_paths(values).items():
        for answer in (other.get(path), other.post(path)):
            refused = 302 if path.startswith("/view-as/") else 404
            assert answer.status_code == (refused if is_the_firsts else 200), path
            for secret in ("Secret", EAN, values["number"], values["id"], "c1@example.com"):
                assert secret not in answer.text.replace(path, ""), (path, secret)


def test_a_member_of_a_sharing_group_sees_its_own_part_and_nothing_of_the_others(api):
    add_supplier(api)
    add_street(api, until="2026-09-03")
    send_days(api, "2026-09-03", "2026-09-05", "0.8", ean=BAKERY)
    for ean in (ROOF, HOME):
        api.patch(f"/connections/{ean}", {"address": address("Secretstraat")}, expect=200)
    bill(api, "2026-10-01")
    drain("portal.summaries")
    number = invoices(api, "CT-2")[0]["number"]
    values = {"ean": BAKERY, "number": number, "place": 2, "id": uuid4(), "customer_id": "C-2"}
    values["agreement"] = 1
    august = f"/usage/{BAKERY}/?view=month&on=2026-08-01"
    member, seen = logged_in("C-2"), {}

    for path in [*private_paths(values), august]:
        content = member.get(path).getvalue()
        seen[path] = pdfs.text_of(content) if content.startswith(b"%PDF") else content.decode()

    # Their names, the roof's export and the home's import.
    for secret in (ROOF, HOME, "Secret", "CT-1", "CT-3", "2,976", "2.976", "297.6", "297,6"):
        assert [path for path, text in seen.items() if secret in text] == [], secret
    assert "1,488.000 kWh from your group" in seen[august]
    assert 'class="bar taken"' in seen[august]
    assert "readings are not all in yet" in seen[f"/usage/{BAKERY}/"]
    for shown in ("50% · Sample", "Taken from your group"):
        assert shown in seen[f"/account/contract/{BAKERY}/"]


def test_each_page_opens_for_its_owner_under_a_strict_policy_and_is_never_cached(api):
    paths = customer_paths(add_world(api))
    owner = logged_in()

    for path in [*paths, "/login/"]:
        answer = owner.get(path)
        assert answer.status_code == 200, path
        assert "default-src 'self'" in answer["Content-Security-Policy"], path
        assert "unsafe" not in answer["Content-Security-Policy"], path
        assert "no-store" in answer["Cache-Control"], path


def test_names_full_of_html_stay_text(api):
    paths = customer_paths(add_world(api, text=MARKUP))
    owner = logged_in()

    for language in ("en", "nl"):
        for path in paths:
            answer = owner.get(path, headers={"Accept-Language": language})
            if answer["Content-Type"].startswith("text/html"):
                assert "<img src=x" not in answer.text, path
    assert f"Hello, {MARKUP} Customer" in text_of(owner.get("/"))


def test_query_counts_do_not_grow_with_history(api):
    paths, owner = customer_paths(add_world(api, since="2024-01-01")), logged_in()

    def counts():
        found = {}
        for path in paths:
            with CaptureQueriesContext(connection) as seen:
                owner.get(path)
            found[path] = len(seen)
        return found

    for path in paths:
        if path.startswith("/invoices/") and path.endswith(("/pdf/", "/ubl/")):
            owner.get(path)  # These are made only once.
    with_five_days_and_one_invoice = counts()
    upload_flat(api, "2025-06-01", "2026-10-01", 0.1)
    bill(api, "2026-10-06")
    drain("portal.summaries")

    assert len(invoices(api)) > 30
    assert counts() == with_five_days_and_one_invoice


def test_a_customer_without_a_contract_gets_pages_and_no_errors(api):
    add_customer(api)
    client = logged_in()

    for path in ["/", "/usage/", "/what-if/", "/invoices/", "/statement/", "/account/", "/moves/"]:
        assert client.get(path).status_code == 200, path


def test_staff_see_a_customers_portal_and_change_nothing(api):
    paths = customer_paths(add_world(api))
    support = staff_client("Support")

    assert "Hello, Sample Customer" in text_of(support.get("/view-as/C-1/", follow=True))
    for path in paths:
        assert (support.get(path).status_code, support.post(path).status_code) == (200, 403), path


def test_staff_who_may_not_see_invoices_do_not_get_in(api):
    add_household(api)
    metering = staff_client("Metering")

    assert metering.get("/view-as/C-1/").status_code == 403
    assert metering.get("/").status_code == 302


def test_a_failure_gets_a_page_that_needs_no_database(db, rf, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert "Something went wrong on our side" in server_error(rf.get("/")).text
