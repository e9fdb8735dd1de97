"""A stand-in for Mollie on loopback, written from its reference for the v2 API.

It has create payment, get payment, list settlements, a checkout page and the webhook.
"""

import json
import re
import secrets
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

KEY, ACCESS_TOKEN = "live_standin", "access_standin"
CHECKOUT = """<!doctype html><html lang="en"><title>Bank</title><link rel="icon" href="data:,">
<form method="post"><button name="status" value="paid">Pay</button>
<button name="status" value="canceled">Cancel</button></form></html>"""


def euros(value, places=2):
    return {"currency": "EUR", "value": f"{Decimal(value):.{places}f}"}


def error(status, detail):
    return status, {"status": status, "title": detail, "detail": detail}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mollie, path = self.server, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if not path.startswith("/checkout/"):
            with mollie.lock:
                status, answer = mollie.answer(self.command, path, self.headers, body)
            self.reply(status, json.dumps(answer), {"Content-Type": "application/hal+json"})
        elif self.command == "GET":
            self.reply(200, CHECKOUT, {"Content-Type": "text/html"})
        else:
            payment = mollie.payments[path.split("/")[-1]]
            mollie.finish(payment, body.removeprefix("status="), call=False)
            self.reply(303, "", {"Location": payment["redirectUrl"]})

    do_POST = do_GET  # noqa: N815

    def reply(self, status, text, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(text.encode())}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *line):
        pass


class Mollie(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.lock = f"http://127.0.0.1:{self.server_address[1]}", Lock()
        self.payments, self.by_key, self.settlements, self.is_down = {}, {}, [], False

    def answer(self, method, path, headers, body):
        if self.is_down:
            return error(503, "Service Unavailable")
        needed = ACCESS_TOKEN if path == "/v2/settlements" else KEY
        if headers["Authorization"] != f"Bearer {needed}":
            return error(401, "Missing authentication, or failed to authenticate")
        if path == "/v2/settlements":
            listed = {"settlements": self.settlements}
            return 200, {"count": len(self.settlements), "_embedded": listed, "_links": {}}
        if (method, path) == ("POST", "/v2/payments"):
            return self.create(json.loads(body), headers["Idempotency-Key"])
        found = self.payments.get(path.removeprefix("/v2/payments/"))
        return (200, found) if found else error(404, "No payment exists with this token.")

    def create(self, asked, key):
        value = asked["amount"]["value"]
        if not re.fullmatch(r"\d+\.\d\d", value) or not 0 < Decimal(value) <= 50_000:
            return error(422, "The amount is not valid for this method")
        if not 0 < len(asked["description"]) <= 255 or not asked["redirectUrl"]:
            return error(422, "The description or the redirect URL is not valid")
        if key not in self.by_key:
            id = f"tr_{secrets.token_hex(5)}"
            link = {"href": f"{self.url}/checkout/{id}", "type": "text/html"}
            own = {"resource": "payment", "id": id, "mode": "live", "status": "open"}
            self.by_key[key] = self.payments[id] = asked | own | {"_links": {"checkout": link}}
        return 201, self.by_key[key]

    @property
    def last(self):
        return list(self.payments.values())[-1]

    def finish(self, payment, status="paid", *, call=True):
        payment |= {"status": status, f"{status}At": timezone.now().isoformat(), "_links": {}}
        return call and self.call(payment)

    def take_back(self, payment, total, *, field="amountChargedBack", call=True):
        payment[field] = euros(total)
        return call and self.call(payment)

    def call(self, payment):
        """Returns the webhook's status."""
        path, form = urlsplit(payment["webhookUrl"]).path, "application/x-www-form-urlencoded"
        return Client(enforce_csrf_checks=True).post(path, f"id={payment['id']}", form).status_code

    def settle(self, reference, amount, *, costs):
        now = timezone.now()
        month = {"revenue": [], "costs": [{"amountGross": euros(each, 4)} for each in costs]}
        settlement = {"resource": "settlement", "reference": reference, "status": "paidout"}
        settlement |= {"settledAt": now.isoformat(), "amount": euros(amount)}
        self.settlements.insert(0, settlement | {"periods": {f"{now:%Y}": {f"{now:%m}": month}}})


@pytest.fixture
def mollie(settings):
    server = Mollie()
    Thread(target=server.serve_forever, args=[0.01]).start()
    settings.KESTREL_PAYMENT_PROVIDER, settings.KESTREL_MOLLIE_URL = "mollie", server.url
    settings.KESTREL_MOLLIE_KEY, settings.KESTREL_MOLLIE_ACCESS_TOKEN = KEY, ACCESS_TOKEN
    yield server
    server.shutdown()
    server.server_close()
