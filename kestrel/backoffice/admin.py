"""The customer's page, which shows what every app knows about them."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.utils import timezone

from apps.billing import queries as billing
from apps.billing.collection import queries as collection
from apps.billing.ledger import queries as ledger
from apps.contracts.models import Customer
from apps.desk import queries as desk
from apps.portal import operations as portal_operations
from apps.portal import queries as portal
from kestrel.backoffice import (
    meter_readings,  # noqa: F401 (it adds to other apps' pages)
    search_boxes,  # noqa: F401
)
from kestrel.backoffice.closing import admin as closing  # noqa: F401
from kestrel.backoffice.comparison import admin as comparison  # noqa: F401
from kestrel.backoffice.privacy.anonymising import anonymise
from kestrel.backoffice.privacy.export import export_download
from kestrel.backoffice.readiness import admin as readiness  # noqa: F401
from kestrel.backoffice.timeline import LONGEST, timeline_of
from kestrel.core.modeladmin import Extension, button, extends, panel
from kestrel.core.notation import euros


@extends(Customer)
class CustomerOverview(Extension):
    media = portal.CHART_MEDIA

    def columns(self, request: HttpRequest) -> list[Callable[[Any], object]]:
        money = [self.balance] if request.user.has_perm("collection.view_debtor") else []
        return [self.usage_up_to, *money]

    def look_up(self, rows: Sequence[Any]) -> None:
        ids = [customer.pk for customer in rows]
        reached = portal.usage_up_to(ids, today=timezone.localdate())
        balances = ledger.balances(ids)
        for customer in rows:
            customer.usage_up_to, customer.balance = reached[customer.pk], balances[customer.pk]

    def usage_up_to(self, customer: Any) -> datetime | None:
        reached: datetime | None = customer.usage_up_to
        return reached

    def balance(self, customer: Any) -> str:
        return euros(customer.balance)

    @panel("admin/backoffice/customer.html")
    def overview(self, request: HttpRequest, customer: Customer) -> dict[str, Any]:
        timeline = Paginator(timeline_of(customer), LONGEST).get_page(request.GET.get("timeline"))
        return {"overview": _overview(customer, today=timezone.localdate()), "timeline": timeline}

    @button("Invite to the portal", when=lambda customer: bool(customer.email))
    def invite(self, request: HttpRequest, customer: Customer) -> str:
        """Mails a link to choose a password, and lifts any pause after wrong passwords."""
        portal_operations.invite(customer)
        portal_operations.lift_login_pause(customer)
        return f"An invitation is on its way to {customer.email}."

    @button("Invite to the portal", on="selection")
    def invite_all(self, request: HttpRequest, customers: QuerySet[Customer]) -> str:
        """Those with an e-mail address who have never logged in get a link to choose a password."""
        newcomers = customers.exclude(email="").filter(user__last_login=None)
        for customer in newcomers:
            portal_operations.invite(customer)
        return f"Invited {len(newcomers)}."

    @button("Export all data")
    def export(self, request: HttpRequest, customer: Customer) -> FileResponse:
        """A ZIP file with all that is stored about this customer, their usage and invoices."""
        return export_download(customer, today=timezone.localdate())

    @button("Anonymise", permission="delete", when=lambda row: not row.anonymised_at, erases=True)
    def anonymise(self, request: HttpRequest, customer: Customer) -> str:
        """Erases a former customer's details, login and mail for good. Invoices and books stay."""
        anonymise(customer.pk, now=timezone.now())
        return f"Customer {customer.pk} is anonymised."


def _overview(customer: Customer, *, today: date) -> dict[str, Any]:
    supplies = portal.supplies_of(customer.pk, today=today)
    return {
        "usage_up_to": portal.usage_up_to([customer.pk], today=today)[customer.pk],
        "balance": ledger.balance(customer.pk),
        "next_payment": collection.next_payment(customer.pk, today=today),
        "arrears": desk.path(customer.pk, today=today),
        "open_notes": desk.open_notes().filter(customer=customer).count(),
        "portal_url": portal.staff_view_url(customer.pk),
        "holds": billing.holds().filter(contract__customer=customer),
        "charts": [
            (each, portal.usage_chart(each) if each.usage_up_to else "", portal.recent_costs(each))
            for each in supplies
        ],
        "invoices": customer.invoices.order_by("-id")[:LONGEST],
    }
