"""The customer's page, which shows what every app knows about them."""

from datetime import date, datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils import timezone

from apps.billing import queries as billing
from apps.billing.collection import queries as collection
from apps.billing.ledger import queries as ledger
from apps.contracts import admin as contracts_admin
from apps.contracts.models import Customer
from apps.portal import operations as portal_operations
from apps.portal import queries as portal
from kestrel.backoffice.privacy.anonymising import anonymise
from kestrel.backoffice.privacy.export import export_download
from kestrel.backoffice.timeline import LONGEST, timeline_of
from kestrel.core.modeladmin import button

admin.site.unregister(Customer)


@admin.register(Customer)
class CustomerAdmin(contracts_admin.CustomerAdmin):
    change_form_template = "admin/backoffice/customer.html"

    @property
    def media(self) -> forms.Media:
        return super().media + portal.CHART_MEDIA

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        money = ["balance"] if request.user.has_perm("collection.view_debtor") else []
        return [*self.list_display, "usage_up_to", *money]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Looks up the figures for this page's rows alone, however deep in the list it is."""
        page = super().get_changelist_instance(request)
        ids = [customer.pk for customer in page.result_list]
        reached, balances = (
            portal.usage_up_to(ids, today=timezone.localdate()),
            ledger.balances(ids),
        )
        for customer in page.result_list:
            customer.usage_up_to, customer.balance = reached[customer.pk], balances[customer.pk]
        return page

    def usage_up_to(self, customer: Any) -> datetime | None:
        reached: datetime | None = customer.usage_up_to
        return reached

    def balance(self, customer: Any) -> str:
        return f"€ {customer.balance}"

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if customer := context["original"]:
            context["overview"] = _overview(customer, today=timezone.localdate())
        return super().render_change_form(request, context, *args, **kwargs)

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
        "portal_url": portal.staff_view_url(customer.pk),
        "holds": billing.holds().filter(contract__customer=customer),
        "charts": [
            (each, portal.usage_chart(each) if each.usage_up_to else "") for each in supplies
        ],
        "invoices": customer.invoices.order_by("-id")[:LONGEST],
        "timeline": timeline_of(customer),
    }
