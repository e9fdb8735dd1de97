import re

from django.contrib.auth.models import Group

from kestrel.access.models import Token
from kestrel.access.tokens import find_token
from tests.support.staff import staff_client

LOG = "/admin/access/staffchange/"
NEW_TOKEN = "/admin/access/token/do/create/"


def test_an_edit_is_logged_with_who_and_the_values_before_and_after(staff):
    group = Group.objects.create(name="Night desk")

    staff.post(f"/admin/auth/group/{group.pk}/change/", {"name": "<b>Day desk"})

    log = staff.get(LOG).text
    assert "name: Night desk → &lt;b&gt;Day desk" in log
    assert '<td class="field-user nowrap">superuser</td>' in log


def test_a_password_is_never_logged(staff):
    password = "correct horse battery"
    form = {"username": "desk", "password1": password, "password2": password}

    staff.post("/admin/auth/user/add/", form | {"usable_password": "true"})

    log = staff.get(LOG).text
    assert "username: (empty) → desk" in log
    assert password not in log


def test_a_token_made_in_the_admin_is_shown_once_and_can_be_revoked(staff):
    page = staff.post(NEW_TOKEN, {"name": "meters", "scope": "upload", "_confirmed": "1"}).text
    secret = re.search(r"kst_[\w-]+", page)[0]
    selection = {"action": "revoke", "_selected_action": find_token(secret).pk}

    assert "Whatever uses these tokens" in staff.post("/admin/access/token/", selection).text
    assert find_token(secret)
    staff.post("/admin/access/token/", selection | {"_confirmed": "1"})

    log = staff.get(LOG).text
    assert not find_token(secret)
    assert "New token" in log
    assert "Revoked 1." in log
    assert secret not in log


def test_a_refusal_shows_on_the_form_and_logs_nothing(staff):
    form = {"name": "meters", "scope": "upload", "eans": "871", "_confirmed": "1"}

    assert "is not an EAN" in staff.post(NEW_TOKEN, form).text
    assert "Nothing here" in staff.get(LOG).text


def test_a_button_needs_its_permission(db):
    form = {"name": "mine", "scope": "admin", "_confirmed": "1"}
    operator = staff_client("Operations")

    assert "New token" not in operator.get("/admin/access/token/").text
    assert operator.post(NEW_TOKEN, form).status_code == 403
    assert not Token.objects.exists()
