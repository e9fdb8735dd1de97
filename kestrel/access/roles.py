"""Ready-made groups for staff. Every `migrate` brings them up to date with the models."""

from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

METERING = ("metering", "meter_files", "final_readings", "p4")
BILLING = ("billing", "market", "ledger", "collection", "reports", "sharing", "fuel_mix")
LOOKS = ("brand.brand", "previews")
CUSTOMERS = ("contracts", "portal", "sagas", "mail", "desk")


@dataclass(frozen=True)
class Role:
    """Each entry is an app's label, or `label.model`; in `never` it is one permission."""

    changes: tuple[str, ...]
    views: tuple[str, ...]
    never: tuple[str, ...] = ()

    def holds(self, permission: Permission) -> bool:
        model = permission.content_type
        if f"{model.app_label}.{permission.codename}" in self.never:
            return False
        entries = self.changes + (self.views if permission.codename.startswith("view_") else ())
        return not {model.app_label, f"{model.app_label}.{model.model}"}.isdisjoint(entries)


ROLES = {
    "Support": Role(
        changes=(
            "contracts.customer",
            "contracts.contract",
            "contracts.mandate",
            "contracts.move",
            "portal",
            "switching",
            "desk",
        ),
        views=(*CUSTOMERS, *METERING, *BILLING, *LOOKS),
        # These allow anonymising, and ending supply for debt.
        never=("contracts.delete_customer", "desk.decide_arrears"),
    ),
    "Metering": Role(changes=(*METERING, "contracts.connection"), views=("contracts", "switching")),
    "Billing": Role(
        changes=(*BILLING, *LOOKS, "contracts", "switching", "desk", "takeover", "backoffice"),
        views=(*CUSTOMERS, *METERING),
    ),
    # Not tokens or users: with either, an operator could give themselves every other role.
    "Operations": Role(changes=("events", "sagas", "mail"), views=("access", *LOOKS)),
}


def update_roles(**signal: Any) -> None:
    for app in apps.get_app_configs():
        create_permissions(app, verbosity=0)
    permissions = list(Permission.objects.select_related("content_type"))
    for name, role in ROLES.items():
        group, _ = Group.objects.get_or_create(name=name)
        group.permissions.set(each for each in permissions if role.holds(each))
