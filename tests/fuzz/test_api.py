"""schemathesis finds no 5xx, and no subscriber fails on what was accepted."""

import json
import os
from contextlib import closing, suppress

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from kestrel.api import api as ninja
from kestrel.events.operations import drain
from tests.support import billing, contracts
from tests.support.bank import entry

pytestmark = pytest.mark.system

SEED = int(os.environ.get("FUZZ_SEED", 1))
EXAMPLES = 4 * int(os.environ.get("FUZZ_SCALE", 1))

APPLICATION = WSGIHandler()
DOCUMENT = json.loads(json.dumps(ninja.get_openapi_schema()))
TAGS = {tag for path in DOCUMENT["paths"].values() for op in path.values() for tag in op["tags"]}


@pytest.fixture
def known(api, bank):
    """A billed household with a move and a collection. Generated ids alone would only get 404."""
    home = contracts.add_household(api, from_="2026-09-01", invoicing="monthly")
    contracts.add_new_address(api)
    billing.confirm_taxes(api)
    billing.send_days(api, "2026-09-01", "2026-10-01")
    drain()
    billing.bill(api, "2026-10-01")
    bank.collect(on="2026-10-28")
    bank.report(entry("5.00", on="2026-10-05", text="Unknown"))
    contracts.announce_move(api, moveOutOn="2026-12-01", moveInOn="2026-12-01")
    drain()
    listed = ["customers", "contracts", "moves", "bill-runs", "collections", "bank-transactions"]
    return vars(home) | {
        **{f"{name}/id": api.get(f"/{name}").json()["items"][0]["id"] for name in listed},
        "products/code": home.product,
        "invoices/number": billing.invoices(api)[0]["number"],
        "invoices/line": 1,
        "reports/name": api.get("/reports").json()["items"][0]["name"],
        "newEan": contracts.NEW_EAN,
    }


def closing_application(environ, start_response):
    """A server closes each response, and schemathesis does not."""
    with closing(APPLICATION(environ, start_response)) as response:
        return list(response)


def with_known_ids(value, known, *, under=""):
    if isinstance(value, list):
        return [with_known_ids(each, known) for each in value]
    if isinstance(value, dict):
        return {key: known.get(f"{under}/{key}", known.get(key, old)) for key, old in value.items()}
    return value


def exercise(operation, mode, *, api, known, crashes):
    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        derandomize=False,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode), st.sampled_from([True, True, True, False]))
    def send(case, exists):
        if exists:
            resource = operation.path.split("/")[3]
            case.path_parameters = with_known_ids(case.path_parameters, known, under=resource)
            case.query = with_known_ids(case.query, known)
            case.body = with_known_ids(case.body, known)
        request = f"{operation.label} {case.path_parameters} {case.query} {case.body!r:.1000}"
        crashes.check(case.call(headers={"Authorization": f"Bearer {api.token}"}), given=request)
        for error in drain().errors:
            crashes.add(error, given=f"A subscriber, after {request}")

    with suppress(Unsatisfiable):  # a route without parameters has no wrong request
        send()


@pytest.mark.parametrize("tag", sorted(TAGS))
def test_no_request_makes_kestrel_fail(api, known, crashes, tag):
    schema = schemathesis.openapi.from_dict(DOCUMENT)
    schema.app = closing_application
    for found in schema.include(tag=tag).get_all_operations():
        for mode in GenerationMode:
            exercise(found.ok(), mode, api=api, known=known, crashes=crashes)
    crashes.assert_none()
