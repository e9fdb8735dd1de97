"""The admin, used as staff use it."""

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client


def staff_client(role=None):
    """Logged in with one of the ready-made roles, or else as a superuser."""
    name = role or "superuser"
    user, _ = User.objects.get_or_create(username=name, is_staff=True, is_superuser=not role)
    user.groups.set(Group.objects.filter(name=role))
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def staff(db, clock):
    return staff_client()
