"""Every route of the API, with every kind of token."""

import re

import pytest

from kestrel.api import api as root
from tests.support.api import Api
from tests.support.contracts import EAN, ean_of

UPLOADS = {
    ("POST", p)
    for p in ["/readings", "/imports", "/register-readings", "/telegrams", "/meter-exchanges"]
}


@pytest.fixture
def routes(db):
    paths = root.get_openapi_schema(path_prefix="")["paths"]
    found = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert len(found) > 40
    return found


def reached(caller, routes, ean=EAN):
    def status(method, path):
        path = re.sub(r"{\w+}", "1", path.replace("{ean}", ean))
        response = caller.send(method, path, b"")
        response.close()
        assert response.status_code < 500, (method, path)
        return response.status_code

    return {route for route in routes if status(*route) not in (401, 403)}


def test_without_a_valid_token_nothing_is_reached(routes, client):
    caller = Api()
    caller.client = client

    assert reached(caller, routes) == set()
    client.defaults["HTTP_AUTHORIZATION"] = "Bearer kst_guessed"
    assert reached(caller, routes) == set()


def test_an_upload_token_only_uploads(routes):
    assert reached(Api("upload"), routes) == UPLOADS


def test_a_read_token_only_reads(routes):
    assert reached(Api("read"), routes) == {route for route in routes if route[0] == "GET"}


def test_an_admin_token_reaches_everything(routes):
    assert reached(Api("admin"), routes) == routes


def test_a_read_token_for_one_connection_reads_that_connection_alone(routes):
    caller = Api("read", eans=[EAN])

    assert reached(caller, routes) == {r for r in routes if r[0] == "GET" and "{ean}" in r[1]}
    assert reached(caller, routes, ean=ean_of(2)) == set()
