"""Signing up, and playing the market, through the API."""

from kestrel.events.sagas.tasks import wake_sagas
from kestrel.mail.models import Mail
from tests.support.bus import drain
from tests.support.contracts import EAN, IBAN, address

MASTER_DATA = {"gridOperator": "Sample Grid", "capacity": "3x25A"}


def signup_form(*supplies, customer=None, **overrides):
    person = {"name": "N. Example", "email": "n@example.com", "language": "en", "iban": IBAN}
    return {
        "customer": person | {"mandateSignedOn": "2026-10-06"} | (customer or {}),
        "address": address(),
        "from": "2026-11-01",
        "reason": "switch",
        "supplies": list(supplies) or [{"product": "single", "ean": EAN, "yearlyUse": 2500}],
    } | {key.rstrip("_"): value for key, value in overrides.items()}


def sign_up(api, *supplies, **overrides):
    return api.post("/signups", signup_form(*supplies, **overrides), expect=202).json()


def settle():
    """Does all that is due."""
    wake_sagas()
    drain()


def signup_now(api, signup):
    settle()
    return api.get(f"/signups/{signup['id']}", expect=200).json()


def open_requests(api):
    settle()
    return api.get("/market-requests", {"status": "open"}, expect=200).json()["items"]


def asked(api):
    return [(each["kind"], each["ean"], each["on"]) for each in open_requests(api)]


def confirm(api, request, expect=200, **answer):
    answer = {"dossier": f"D-{request['id']}"} | answer
    return api.post(f"/market-requests/{request['id']}/confirm", answer, expect=expect).json()


def reject(api, request, expect=200):
    answer = {"code": "201", "reason": "The EAN is not known"}
    return api.post(f"/market-requests/{request['id']}/reject", answer, expect=expect).json()


def confirm_all(api):
    for request in open_requests(api):
        confirm(api, request)
    settle()


def tell(api, kind, on=None, *, expect=200, **fields):
    notice = {"kind": kind, "ean": EAN, "dossier": "L-1", "on": on} | fields
    answer = api.post("/market-notices", notice, expect=expect).json()
    settle()
    return answer


def mails(prefix):
    return list(Mail.objects.filter(key__startswith=prefix).order_by("created_at"))
