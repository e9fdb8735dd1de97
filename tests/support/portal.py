"""The portal, used as a customer uses it."""

import re

from django.test import Client
from lxml import html

from apps.contracts import queries
from apps.portal.operations import create_login
from kestrel.mail.models import Mail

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


def mailed_link():
    """The path of the link in the latest mail."""
    return re.search(r"https?://[^/]+(/\S*)", Mail.objects.latest("created_at").body)[1]
