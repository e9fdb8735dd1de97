"""The API, called as an outside program calls it."""

import json

import pytest
from django.test import Client
from django.utils import timezone

from kestrel.access.models import Scope
from kestrel.access.tokens import create_token


class Api:
    """Paths are under /api/v1. Bytes and text go as they are; any other body goes as JSON."""

    def __init__(self, scope=Scope.ADMIN, eans=()):
        self.token = create_token(name="test", scope=scope, eans=eans, now=timezone.now())
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"})

    def get(self, path, params=None, *, expect=None):
        return _checked(self.client.get(f"/api/v1{path}", params), expect)

    def post(self, path, body=b"", **options):
        return self.send("POST", path, body, **options)

    def put(self, path, body, **options):
        return self.send("PUT", path, body, **options)

    def patch(self, path, body, **options):
        return self.send("PATCH", path, body, **options)

    def send(
        self, method, path, body, *, content_type="application/json", headers=None, expect=None
    ):
        if not isinstance(body, bytes | str):
            body = json.dumps(body, default=str)
        response = self.client.generic(
            method, f"/api/v1{path}", body, content_type, headers=headers
        )
        return _checked(response, expect)


def _checked(response, expect):
    assert expect in (None, response.status_code), (response.status_code, response.getvalue())
    return response


@pytest.fixture
def api(db, clock):
    """With an admin token."""
    return Api()
