"""The server that holds the test databases."""

import os

import pytest
from django.conf import settings


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    settings.DATABASES["default"].setdefault("TEST", {})["NAME"] = f"test_kestrel_{os.getpid()}"
