"""These walk the templates, the URL patterns and the outbox, so they cover new ones too."""

import re

import pytest
from django.template.loader import render_to_string
from django.test import Client
from django.utils import translation
from lxml import etree, html

from apps.billing.models import Invoice, Kind
from apps.portal.models import Agreement
from apps.portal.tasks import send_renewal_offers
from kestrel.mail.models import Mail
from tests.portal.world import add_world, customer_paths
from tests.support import pdfs
from tests.support.billing import add_supplier, bill, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.english import catalogue, english_in, readable, untranslated_in, words_in
from tests.support.forms import OpenForm
from tests.support.joining import ANSWERS, join, open_shop, walk
from tests.support.portal import logged_in
from tests.support.processes import ROOT

DUTCH = {"Accept-Language": "nl"}
TEMPLATES = [
    *ROOT.glob("apps/portal/templates/**/*.html"),
    *(path for top in ("apps", "kestrel") for path in ROOT.glob(f"{top}/**/templates/mail/*.txt")),
]
# What the tests' own data is called, and a language's own name.
NAMES = re.compile(
    r"Sample( Energy| Customer| single| Grid)?|A\. Example|\d{4} [A-Z]{2} \w+|Kerkstraat|English"
)


def english_among(texts):
    found = {where: english_in(NAMES.sub("", text)) for where, text in texts}
    return {where: words for where, words in found.items() if words}


def said_in(response):
    content = response.getvalue()
    if response["Content-Type"] == "application/pdf":
        return pdfs.text_of(content)
    if response["Content-Type"] == "application/xml":
        words = ["{*}Note", "{*}Name", "{*}Description", "{*}TaxExemptionReason"]
        return " ".join(each.text for each in etree.fromstring(content).iter(*words))
    is_page = response["Content-Type"].startswith("text/html") and content
    return readable(content.decode()) if is_page else content.decode().replace(";", " ")


def test_the_checks_notice_english():
    assert english_in("Hiermee vervalt INV-1. The move was canceled.") == {
        "the",
        "move",
        "canceled",
    }
    assert untranslated_in(
        '{% translate "Yes" %}{% if x %}<a title="Help">Stop</a>{% endif %}'
    ) == {"help", "stop"}


def test_no_template_writes_a_word_that_is_not_translated():
    found = {path.name: untranslated_in(path.read_text("utf-8")) for path in TEMPLATES}

    assert {"invoice.txt", "base.html"} <= found.keys()
    assert {name: words for name, words in found.items() if words} == {}


def test_no_message_hides_in_an_f_string_where_gettext_does_not_look():
    sources = [path for top in ("apps", "kestrel") for path in ROOT.glob(f"{top}/**/*.py")]

    assert [x for x in sources if re.search(r'f".*\{\w*(_|gettext)\(', x.read_text("utf-8"))] == []


def test_the_catalogue_is_dutch_and_says_u():
    unwanted = {"je", "jij", "jou", "jouw", "jullie", "the", "and", "you", "your"}

    assert [dutch for _, dutch in catalogue() if words_in(dutch) & unwanted] == []


def test_no_page_or_download_has_english_whatever_is_typed_into_it(api):
    paths, client = customer_paths(add_world(api)), logged_in(**DUTCH)
    seen = []

    for path in [*paths, "/login/", "/password/reset/", "/password/x/y/", "/nothing/"]:
        page = client.get(path, follow=True)
        is_html = page["Content-Type"].startswith("text/html")
        seen.append((path, said_in(page)))
        for form in (
            html.fromstring(page.text).xpath("//main//form[@method='post']") if is_html else []
        ):
            typed = form.xpath(".//input[@name][not(@type='hidden' or @type='password')]/@name")
            for value in ("", "x", "-1", "2020-01-01", "99999999"):
                answer = client.post(form.action or path, dict.fromkeys(typed, value), follow=True)
                seen.append((f"{path} with {value!r}", said_in(answer)))
    drain()

    assert len(seen) > 2 * len(paths)
    assert (
        english_among([*seen, *((x.key, f"{x.subject} {x.body}") for x in Mail.objects.all())])
        == {}
    )


def test_joining_changing_and_leaving_have_no_english(api, clock):
    open_shop(api)
    visitor, seen = walk(Client(headers=DUTCH), to="/join/sign/", solar="on", fed_in="900"), []
    for path in reversed([*ANSWERS, "/join/own-year/"]):
        seen.append(visitor.get(path))
        typed = dict.fromkeys(OpenForm(visitor, path).form.inputs.keys(), "x")
        seen.append(visitor.post(path, typed | {"_seen": ""}, follow=True))
    link = join(api, Client(headers=DUTCH), starts_on="2026-10-06", electricity_ean=EAN)
    seen += [visitor.get(link), visitor.get("/join/follow/x/")]
    customer, own = api.get("/customers").json()["items"][0]["id"], f"/account/contract/{EAN}"
    seen.append(logged_in(customer, **DUTCH).get("/account/withdraw/"))

    clock.set("2027-09-01T12:00:00+02:00")
    send_renewal_offers()
    client = logged_in(customer, **DUTCH)
    change = f"{own}/product/?product=dynamic&on=2027-10-06"
    seen += map(client.get, [f"{own}/product/", change, f"{own}/notice/?on=2027-09-20"])
    client.post(change, {"terms": "on", "consent": "on"})
    seen += [client.get(f"/account/agreements/{x.pk}/pdf/") for x in Agreement.objects.all()]
    seen.append(client.get("/account/withdraw/"))
    OpenForm(client, "/account/withdraw/").send()

    mails = {x.key: f"{x.subject} {x.body}" for x in Mail.objects.all()}
    assert {key.split(":")[0] for key in mails} >= {"renewal", "agreement", "change-withdrawn"}
    pages = [(f"{n} {x.request['PATH_INFO']}", said_in(x)) for n, x in enumerate(seen)]
    assert english_among([*pages, *mails.items()]) == {}


@pytest.mark.parametrize("status", [400, 404, 413, 500, 503])
def test_no_error_page_has_english(db, status):
    with translation.override("nl"):
        assert english_in(readable(render_to_string(f"{status}.html"))) == set()


def test_the_page_of_an_expired_form_has_no_english(db):
    page = Client(enforce_csrf_checks=True, headers=DUTCH).post("/login/")

    assert (page.status_code, english_in(said_in(page))) == (403, set())


def test_no_kind_of_invoice_has_english_in_its_pdf_its_page_or_its_mail(api):
    add_supplier(api)
    add_household(api, from_="2025-09-01", instalment="50.00", fixedUntil="2027-09-01")
    send_days(api, "2025-09-01", "2026-10-01", "0.1")
    send_days(api, "2025-09-01", "2026-10-01", "0.05", direction="export")
    bill(api, "2026-09-01")
    api.patch(
        f"/connections/{EAN}", {"gridFees": [{"from": "2023-01-01", "perDay": "1.1"}]}, expect=200
    )
    bill(api, "2026-09-01")
    api.post("/contracts/CT-1/end", {"on": "2026-08-15"}, expect=200)
    drain()
    api.post("/contracts/CT-1/reopen", expect=200)
    drain()
    client, last_of_kind = logged_in(**DUTCH), {x["kind"]: x["number"] for x in invoices(api)}

    paths = [
        f"/invoices/{number}/{part}"
        for number in last_of_kind.values()
        for part in ("", "pdf/", f"lines/{len(Invoice.objects.get(number=number).lines)}/")
    ]
    seen = [(path, said_in(client.get(path))) for path in paths]

    assert last_of_kind.keys() == set(Kind)
    assert (
        english_among([*seen, *((x.key, f"{x.subject} {x.body}") for x in Mail.objects.all())])
        == {}
    )
