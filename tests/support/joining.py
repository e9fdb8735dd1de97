"""The public pages, filled in as a visitor does."""

import re
from itertools import pairwise

from django.test import Client
from lxml import html

from kestrel.mail.models import Mail
from tests.support.billing import add_supplier
from tests.support.contracts import IBAN, add_product, ean_of
from tests.support.forms import OpenForm
from tests.support.switching import MASTER_DATA, confirm, open_requests, settle

ANSWERS = {
    "/join/": {
        "postcode": "1011ab",
        "number": "12",
        "street": "Kerkstraat",
        "city": "Amsterdam",
        "starts_on": "2026-11-01",
    },
    "/join/use/": {"wants": "electricity", "how": "known", "taken": "2500"},
    "/join/offer/": {"electricity": "single"},
    "/join/details/": {
        "name": "A. Example",
        "email": "n@example.com",
        "iban": IBAN,
        "mandate": "on",
    },
    "/join/sign/": {"terms": "on"},
}


def open_shop(api):
    add_supplier(api)
    prices = [{"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.05"}]
    add_product(api, prices=prices, termMonths=12, terms="Eigen voorwaarden", termsEn="Own terms")
    add_product(api, pricing="dynamic", name="Sample markt")
    add_product(api, commodity="gas")
    fees = [{"from": "2023-01-01", "perDay": "1.00"}]
    api.put("/grid-fees", MASTER_DATA | {"fees": fees}, expect=200)


def walk(client=None, *, to="/join/sent/", **typed):
    """Each keyword is typed on the page that has such a field. Returns the client."""
    client = client or Client()
    paths = [*ANSWERS, "/join/sent/"]
    for path, following in pairwise(paths[: paths.index(to) + 1]):
        page = OpenForm(client, path)
        own = {name: value for name, value in typed.items() if name in page.form.inputs}
        answer = page.send(**ANSWERS[path] | own)
        assert answer.get("Location") == following, errors(client.get(path))
    return client


def errors(response):
    """By the name of the field that each stands beside."""
    found = html.fromstring(response.text).find_class("errorlist")
    return {each.get("id")[3:-6]: each.text_content() for each in found}


def links_in(prefix):
    mails = Mail.objects.filter(key__startswith=prefix).order_by("created_at")
    return [re.search(r"https?://[^/]+(/\S*)", each.body)[1] for each in mails]


def confirm_at_the_market(api):
    while requests := open_requests(api):
        for request in requests:
            found = {"ean": ean_of(request["id"] + 500)} if request["kind"] == "find_ean" else {}
            is_electricity = request["commodity"] == "electricity"
            confirm(api, request, **found or (MASTER_DATA if is_electricity else {}))
    settle()


def join(api, client=None, **typed):
    """Up to the confirmation. Returns the path of the mailed link."""
    walk(client, **typed)
    link = links_in("check-address")[-1]
    Client().post(link)
    confirm_at_the_market(api)
    return link
