"""Every action of the admin against every role. The actions are found, so a new one is covered."""

import pytest
from django.contrib import admin
from django.urls import reverse

from kestrel.access.roles import ROLES
from tests.support.staff import staff_client

SUPPORT, METERING, BILLING, OPERATIONS = "Support", "Metering", "Billing", "Operations"
NOBODY = set()

# Who changes, and who else looks. By app, or by model where that differs.
MONEY = ({BILLING}, {SUPPORT})
READINGS = ({METERING}, {SUPPORT, BILLING})
FRONT_DESK = ({SUPPORT, BILLING}, {METERING})
PAGES = {
    "contracts": ({BILLING}, {SUPPORT, METERING}),
    "contracts.customer": FRONT_DESK,
    "contracts.contract": FRONT_DESK,
    "contracts.move": FRONT_DESK,
    "switching": FRONT_DESK,
    "contracts.connection": ({BILLING, METERING}, {SUPPORT}),
    **dict.fromkeys(["metering", "meter_files", "final_readings", "p4"], READINGS),
    **dict.fromkeys(
        ["billing", "market", "ledger", "collection", "reports", "sharing", "fuel_mix"], MONEY
    ),
    **dict.fromkeys(["takeover", "backoffice"], ({BILLING}, NOBODY)),
    **dict.fromkeys(["mail", "sagas"], ({OPERATIONS}, {SUPPORT, BILLING})),
    **dict.fromkeys(["brand", "previews"], ({BILLING}, {SUPPORT, OPERATIONS})),
    "desk": ({SUPPORT, BILLING}, NOBODY),
    "events": ({OPERATIONS}, NOBODY),
    "access": (NOBODY, {OPERATIONS}),
    "auth": (NOBODY, NOBODY),
}
FEWER = {("contracts.customer", "anonymise"): {BILLING}, ("desk.arrears", "end_supply"): {BILLING}}


def pages():
    for model, page in admin.site._registry.items():
        label = model._meta.label_lower
        changers, lookers = PAGES.get(label) or PAGES[model._meta.app_label]
        yield page, label, changers, changers | lookers


def url_of(page, view, *args):
    return reverse(f"admin:{page.opts.app_label}_{page.opts.model_name}_{view}", args=args)


@pytest.mark.parametrize("role", ROLES)
def test_each_action_is_open_to_the_roles_whose_job_it_is_and_to_no_other(db, clock, role):
    client, wrong, tried = staff_client(role), [], 0
    request = client.get("/admin/").wsgi_request
    for page, label, changers, lookers in pages():
        found = {"list": (page.has_view_permission(request), lookers)}
        if role not in changers:
            found["add"] = (page.has_add_permission(request), changers)
            found["save"] = (page.has_change_permission(request), changers)
            found["delete"] = (page.has_delete_permission(request), changers)
        for button in page.buttons():
            if button.on == "selection":
                is_open = button.name in page.get_actions(request)
            else:  # Who may is decided before the row is looked for, so none has to exist.
                url = url_of(page, button.name, *(["0"] if button.on == "object" else []))
                send = client.get if role in changers else client.post
                is_open = send(url).status_code != 403
            job = lookers if button.permission == "view" else changers
            found[button.name] = (is_open, FEWER.get((label, button.name), job))
        wrong += [
            (label, name) for name, (is_open, job) in found.items() if is_open != (role in job)
        ]
        tried += len(found)

    assert wrong == []
    assert tried > 100
