"""The portal, used as a customer uses it."""

import csv
import re

from django.test import Client
from lxml import html

from apps.contracts import queries
from apps.portal.operations import create_login
from kestrel.mail.models import Mail
from tests.support.contracts import EAN

PASSWORD = "a sample password"


def give_login(customer="C-1"):
    """Returns the address to log in with."""
    found = queries.customer(customer)
    create_login(found, PASSWORD)
    return found.email


def logged_in(customer="C-1", **headers):
    client = Client(headers=headers)
    answer = client.post("/login/", {"username": give_login(customer), "password": PASSWORD})
    assert answer.status_code == 302
    return client


def document(response):
    assert response.status_code == 200, response.status_code
    return html.fromstring(response.text)


def text_of(response):
    """What the page says, on one line."""
    return " ".join(" ".join(document(response).find(".//main").itertext()).split())


def table(response):
    rows = document(response).iterfind(".//tbody/tr")
    return [[" ".join(" ".join(cell.itertext()).split()) for cell in row] for row in rows]


def downloaded(client, asked, *, delimiter=",", **headers):
    """The rows of the usage page's CSV, its heading first."""
    content = client.get(f"/usage/{EAN}/csv/", asked, headers=headers).getvalue()
    return list(csv.reader(content.decode("utf-8-sig").splitlines(), delimiter=delimiter))


def mailed_link():
    """The path of the link in the latest mail."""
    return re.search(r"https?://[^/]+(/\S*)", Mail.objects.latest("created_at").body)[1]
