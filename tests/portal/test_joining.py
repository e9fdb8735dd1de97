import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.test import Client

from apps.metering.files.models import MeterFile
from apps.metering.models import Point
from apps.portal.models import Draft
from apps.portal.tasks import erase_old_drafts
from apps.portal.urls import open_to_all
from apps.switching.models import SignUp
from kestrel.core import notation
from kestrel.mail.attachments import make_attachment
from kestrel.mail.models import Mail
from tests.support import pdfs
from tests.support.billing import days
from tests.support.contracts import EAN, EXTRAS, WINDOWS, add_household, add_product
from tests.support.files import as_form_file
from tests.support.forms import OpenForm
from tests.support.joining import ANSWERS, errors, join, links_in, open_shop, walk
from tests.support.portal import logged_in, text_of
from tests.support.switching import MASTER_DATA, mails, open_requests


@pytest.fixture(autouse=True)
def shop(api):
    open_shop(api)


def quoted(api, product="single", **asked):
    body = {"product": product, "from": "2026-11-01", "yearlyUse": 2500} | MASTER_DATA | asked
    return api.post("/quotes", body, expect=200).json()


def euros(amount):
    return notation.euros(Decimal(amount))


def test_a_visitor_gets_the_contract_that_they_were_quoted(api):
    both = {"wants": "electricity gas", "solar": "on", "fed_in": "1.200", "taken": "2,500 kWh"}
    quote = quoted(api, yearlyExport=1200)
    visitor = walk(to="/join/use/")
    OpenForm(visitor, "/join/use/").send(how="known", gas="900", **both)
    offer = text_of(visitor.get("/join/offer/"))
    assert euros(quote["total"]) in offer
    assert "Grid fee 365 days × €1.00000 €365.00" in offer  # noqa: RUF001

    join(api, visitor, **both)

    [customer] = api.get("/customers").json()["items"]
    assert (customer["mandateSignedOn"], customer["quarterHourConsentAt"]) == ("2026-10-06", None)
    signed = {each["product"]: each for each in api.get("/contracts").json()["items"]}
    assert (signed["single"]["instalment"], signed["single"]["fixedUntil"]) == (
        quote["instalment"],
        "2027-11-01",
    )
    [mail] = mails("agreement")
    assert "up to and including 20 October 2026" in mail.body
    contract = pdfs.text_of(make_attachment(mail.attachment).content)
    for said in (euros(quote["total"]), "Own terms", "Gas: Sample gas", "1011 AB", "Mandate"):
        assert said in contract
    assert len(links_in("invitation")) == 1


def test_a_business_gives_its_number_and_has_no_days_to_withdraw(api):
    assert "chamber_of_commerce" not in walk(to="/join/details/").get("/join/details/").text
    page = OpenForm(walk(to="/join/details/", business="on"), "/join/details/")
    page.send(**ANSWERS["/join/details/"], chamber_of_commerce="123")
    assert errors(page.client.get("/join/details/")).keys() == {"chamber_of_commerce"}

    link = join(api, business="on", chamber_of_commerce="12345678", phone="06 1234 5678")

    [customer] = api.get("/customers").json()["items"]
    assert (customer["chamberOfCommerce"], customer["phone"]) == ("12345678", "+31612345678")
    assert "Withdraw" not in text_of(Client().get(link))


def test_the_contract_stays_as_it_was_sent(api):
    join(api)
    [mail], [signed] = mails("agreement"), api.get("/contracts").json()["items"]
    sent = make_attachment(mail.attachment).content
    api.patch("/products/single", {"termsEn": "Other terms"}, expect=200)

    customer = logged_in(signed["customer"])
    page = customer.get(f"/account/contract/{signed['ean']}/").text
    assert customer.get(re.search(r'"(/account/agreements/\S+)"', page)[1]).content == sent


def test_nothing_goes_to_the_market_until_the_mailed_link_is_confirmed(api):
    walk(name="Click here")
    [link] = links_in("check-address")
    assert "Click here" not in mails("check-address")[0].body
    assert "Confirm my sign-up" in text_of(Client().get(link))
    assert Client().post(link[:-3] + "xx/").status_code == 404
    assert open_requests(api) == []

    for _twice in range(2):
        assert "We are on it" in text_of(Client().post(link, follow=True))
    assert len(open_requests(api)) == 1
    assert Draft.objects.get().answers == {}


@pytest.mark.parametrize(
    ("path", "slips"),
    [
        ("/join/", {"postcode": "12345", "number": "x", "city": "", "starts_on": "2026-10-05"}),
        ("/join/use/", {"taken": "a lot"}),
        ("/join/use/", {"taken": "25000000"}),
        ("/join/details/", {"email": "n@", "iban": "NL91ABNA0417164301", "electricity_ean": "87"}),
        ("/join/details/", {"phone": "06-12"}),
    ],
)
def test_each_slip_gets_a_message_beside_its_field_and_stays_after_a_reload(path, slips):
    visitor = walk(to=path)
    assert OpenForm(visitor, path).send(**ANSWERS[path] | slips)["Location"] == path

    again = OpenForm(visitor, path)
    assert errors(again.response).keys() == slips.keys()
    assert ({"city": ""} | again.values).items() >= (ANSWERS[path] | slips).items()
    assert visitor.get("/join/sign/")["Location"] == path


def test_a_guess_needs_no_figures_and_ignores_those_out_of_view():
    visitor = walk(to="/join/offer/", how="guess", people="4", solar="on", panels="10", taken="x")
    assert "2,650 kWh a year, and 2,450 kWh fed in" in text_of(visitor.get("/join/offer/"))


def test_windows_and_extras_are_in_the_offer_and_the_contract(api):
    add_product(api, **WINDOWS, extras=EXTRAS)
    visitor = walk(to="/join/sign/", electricity="windows")
    seen = [text_of(visitor.get(path)) for path in ("/join/offer/", "/join/sign/")]
    join(api, visitor, electricity="windows", consent="on")
    seen.append(pdfs.text_of(make_attachment(mails("agreement")[0].attachment).content))

    total = euros(quoted(api, "windows")["total"])
    for text in (" ".join(each.split()) for each in seen):
        for said in ("22:00–06:00", "€60.50 once", "€0.00605 per kWh", "× -5%", total):  # noqa: RUF001
            assert said in text.replace("\N{MINUS SIGN}", "-")


@pytest.mark.parametrize("product", ["dynamic", "windows"])
def test_prices_by_time_need_consent_and_every_product_the_terms(api, product):
    add_product(api, **WINDOWS)
    page = OpenForm(walk(to="/join/sign/", electricity=product), "/join/sign/")
    assert errors(page.send()).keys() == {"consent", "terms"}
    page.send(consent="on", terms="on")
    assert SignUp.objects.get().quarter_hour_consent


def test_a_price_that_changes_before_signing_is_shown_first(api):
    page = OpenForm(walk(to="/join/sign/"), "/join/sign/")
    prices = [{"from": "2023-01-01", "rate": "0.30", "perDay": "0.20"}]
    api.put("/products/single/prices?correction=true", {"prices": prices}, expect=200)

    page = page.comes_back(terms="on")
    assert euros(quoted(api)["total"]) in page.text
    assert not SignUp.objects.exists()
    assert page.send()["Location"] == "/join/sent/"


def test_a_product_that_is_withdrawn_or_a_start_that_has_passed_is_asked_again(api, clock):
    visitor = walk(to="/join/sign/", starts_on="2026-10-06")
    api.patch("/products/single", {"onOffer": False}, expect=200)
    assert visitor.post("/join/sign/", {"terms": "on"})["Location"] == "/join/offer/"
    clock.advance(timedelta(days=1))
    assert visitor.get("/join/sign/")["Location"] == "/join/"


def test_signing_twice_counts_once_and_a_corrected_address_replaces_the_first():
    visitor = walk(email="typo@example.com")
    visitor.post("/join/sign/", {"terms": "on"})
    [mistaken] = links_in("check-address")

    OpenForm(visitor, "/join/details/").send(email="n@example.com")
    OpenForm(visitor, "/join/sign/").send(terms="on")

    assert SignUp.objects.get().email == "n@example.com"
    assert Client().get(mistaken).status_code == 404


def test_a_customers_address_and_ean_get_the_pages_and_mail_of_a_strangers(api):
    def seen():
        visitor = walk(email="c1@example.com", electricity_ean=EAN)
        link = links_in("check-address")[-1]
        pages = [visitor.get(path, follow=True) for path in [*ANSWERS, link]]
        mail = mails("check-address")[-1].body.replace(link, "")
        return [text_of(each) for each in pages], mail

    as_a_stranger = seen()
    add_household(api, connection={"gridOperator": "Secret"})
    assert seen() == as_a_stranger


def test_no_page_shows_anything_of_another_visitor_or_customer_or_is_cached(api):
    secrets = {"name": "Secret", "street": "Secret", "email": "secret@example.com"}
    join(api, **secrets, electricity_ean=EAN)
    walk(to="/join/sign/", **secrets)
    neighbour = walk(electricity_ean=EAN)
    links = [links_in("check-address")[-1].split("/")[-2], SignUp.objects.get(name="Secret").pk]
    routes = [f"/{each.pattern}" for each in open_to_all if each.name.startswith("join")]
    assert len(routes) > len(ANSWERS)

    for path in {route.replace("<token>", link) for route in routes for link in links}:
        for client in (Client(), neighbour):
            page = client.get(path, follow=True)
            assert "secret" not in page.text.lower(), path
            assert page.status_code == 404 or "no-store" in page["Cache-Control"], path


def test_names_full_of_markup_stay_text(api):
    markup = "<img src=x> #strong[a] $"
    api.patch("/products/single", {"name": markup, "termsEn": markup}, expect=200)
    visitor = walk(to="/join/sign/", name=markup, street=markup)
    pages = [visitor.get(path).text for path in ANSWERS]
    pages.append(visitor.get(join(api, visitor, name=markup)).text)

    assert not [page for page in pages if "<img src=x" in page]
    assert markup in pdfs.text_of(make_attachment(mails("agreement")[0].attachment).content)


def test_each_network_address_has_an_allowance_and_keeps_its_answers(settings, clock):
    settings.KESTREL_SIGNUPS_PER_HOUR = 1
    visitor = walk()
    second = OpenForm(walk(to="/join/sign/", email="o@example.com"), "/join/sign/")
    assert second.send(terms="on").status_code == 429
    walk(Client(REMOTE_ADDR="192.0.2.1"), email="p@example.com")

    assert [visitor.get("/join/sent/").status_code for _ in range(60)][-1] == 429
    clock.advance(timedelta(hours=1))
    assert second.send(terms="on")["Location"] == "/join/sent/"


def test_an_e_mail_address_cannot_be_flooded():
    visitor = walk()
    assert [visitor.post("/join/sent/").status_code for _ in range(3)] == [302, 302, 429]
    assert Mail.objects.count() == 3


def test_a_draft_is_erased_after_two_days(clock):
    walk(to="/join/use/")
    for passed, left in [(timedelta(hours=47), 1), (timedelta(hours=2), 0)]:
        clock.advance(passed)
        erase_old_drafts()
        assert Draft.objects.count() == left


def test_the_pages_can_be_switched_off(settings):
    settings.KESTREL_JOIN = False
    assert Client().get("/join/").status_code == 404
    assert "/join/" not in Client().get("/login/").text


def upload(visitor, rows):
    file = as_form_file("\n".join(rows).encode())
    return visitor.post("/join/own-year/", {"file": file}, follow=True)


def test_a_meter_file_is_priced_on_each_product_and_not_kept(api):
    visitor, year = walk(to="/join/offer/"), days("2025-10-01", "2026-10-01")

    page = text_of(upload(visitor, ["interval_start,kwh", *(f"{day},10" for day in year)]))

    assert "3,650 kWh a year · your own readings" in page
    assert "from 365 days of readings" in page
    assert text_of(visitor.get("/join/offer/")).partition("Choose your product")[2] in page
    assert (MeterFile.objects.count(), Point.objects.count()) == (0, 0)
    OpenForm(visitor, "/join/use/").send(taken="2000")
    assert "your own readings" not in text_of(visitor.get("/join/offer/"))


def test_register_readings_of_a_part_of_the_year_give_a_whole_one():
    rows = ["read_at,import", "2026-01-01T00:00:00+01:00,100", "2026-07-01T00:00:00+02:00,1600"]
    page = text_of(upload(walk(to="/join/offer/"), rows))
    assert 2900 < int(re.search(r"(\d),(\d{3}) kWh a year", page).expand(r"\1\2")) < 3100


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (["Dear diary"], "cannot read"),
        (["interval_start,kwh", "2026-01-01,5"], "four weeks"),
        (["interval_start,m3", *(f"{x},1" for x in days("2026-01-01", "2026-03-01"))], "asked for"),
        (["interval_start,kwh", *(f"{x},9000" for x in days("2026-01-01", "2026-03-01"))], "more"),
    ],
)
def test_a_file_that_is_of_no_use_says_why_beside_its_field(rows, said):
    assert said in errors(upload(walk(to="/join/offer/"), rows))["file"]


def test_a_file_may_be_larger_than_a_form_up_to_its_own_limit():
    visitor = walk(to="/join/offer/")
    assert upload(visitor, ["x" * 1000] * 1100).status_code == 200
    assert "10 MB" in upload(visitor, ["x" * 1000] * 11_000).text
