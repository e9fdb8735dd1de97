"""Who is looking. Every page behind the login starts here, and sees only this customer's data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, wraps
from hashlib import sha256
from typing import Any, Concatenate, ParamSpec

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django_stubs_ext import StrOrPromise

from apps.billing.market.queries import latest_version
from apps.billing.queries import recent_pools
from apps.contracts.models import Connection, Customer
from apps.metering.queries import slot_of
from apps.portal import wording
from apps.portal.logins import accounts_of
from apps.portal.queries.changes import change_marks
from apps.portal.queries.freshness import Freshness, freshness_of
from apps.portal.queries.readings import wanted_from
from apps.portal.queries.supplies import Supply, supplies_of
from kestrel.core.forms import guard_against_staleness

Arguments = ParamSpec("Arguments")

# The session's key for the customer whose portal a member of staff is looking at.
LOOKING_AT = "portal.customer"
# And for the account that is open, where one login has several.
CHOSEN = "portal.account"
STAFF_NEED = ("contracts.view_customer", "billing.view_invoice")

MENU = [
    ("home", "home", _("Home")),
    ("usage", "usage", _("Usage")),
    ("what_if", "compare", _("What if")),
    ("invoices", "invoice", _("Invoices")),
    ("account", "account", _("Account")),
]


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    customer: Customer
    by_staff: bool
    # All that this login can choose from, their own customer first.
    accounts: Sequence[Customer] = ()
    now: datetime = field(default_factory=timezone.now)

    @property
    def today(self) -> date:
        return timezone.localdate(self.now)

    @property
    def posted(self) -> Any:
        """A form's data, or None while it has not been sent."""
        return self.request.POST if self.request.method == "POST" else None

    @cached_property
    def supplies(self) -> list[Supply]:
        return supplies_of(self.customer.pk, today=self.today)

    @property
    def current_supplies(self) -> list[Supply]:
        return [supply for supply in self.supplies if supply.is_current]

    @cached_property
    def freshness(self) -> dict[str, Freshness]:
        return freshness_of(self.supplies, now=self.now)

    @cached_property
    def wanted_readings(self) -> list[tuple[Connection, date]]:
        wanted = wanted_from(self.customer.pk, today=self.today)
        connections = Connection.objects.in_bulk([each.ean for each in wanted])
        return [(connections[each.ean], each.day) for each in wanted]

    @cached_property
    def stamp(self) -> str:
        """Changes when a page should be fetched again. Take it before reading the figures."""
        marks = change_marks(self.customer.pk, [supply.ean for supply in self.current_supplies])
        return sha256(repr((self.today, self.freshness, marks)).encode()).hexdigest()[:16]

    @property
    def prices_stamp(self) -> str:
        """The same for prices, which also change with the quarter of the hour."""
        return f"{self.stamp}-{slot_of(self.now)}-{latest_version()}"

    def supply(self, ean: str, *, current: bool = False) -> Supply:
        for supply in self.current_supplies if current else self.supplies:
            if supply.ean == ean:
                return supply
        raise Http404

    def switch(self, chosen: Supply, url: Callable[[Supply], str]) -> list[tuple[str, str, bool]]:
        """The choices of a switch between connections."""
        several = len({each.connection.address_line for each in self.supplies}) > 1
        return [
            (wording.supply_name(each.connection, with_address=several), url(each), each is chosen)
            for each in self.supplies
        ]

    def page(self, template: str, section: str, **context: Any) -> HttpResponse:
        frame: dict[str, Any] = {"visit": self, "menu": MENU, "section": section}
        if len(self.accounts) > 1:  # A form is stale once another tab has opened another account.
            context["facts"] = {str(_("Account")): str(self.customer), **context.get("facts", {})}
        return TemplateResponse(self.request, f"portal/{template}.html", frame | context)

    def done(self, message: StrOrPromise, to: str, *arguments: object) -> HttpResponse:
        messages.success(self.request, str(message))
        return redirect(f"portal:{to}", *arguments)


def may_look(request: HttpRequest) -> bool:
    return request.user.is_staff and request.user.has_perms(STAFF_NEED)


def portal_page(
    view: Callable[Concatenate[Visit, Arguments], HttpResponseBase],
) -> Callable[..., HttpResponseBase]:
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        visit = _visit_of(request)
        if visit is None:
            return redirect_to_login(request.get_full_path())
        if visit.by_staff and request.method not in ("GET", "HEAD"):
            return render(request, "portal/read_only.html", status=403)
        customer = visit.customer
        switched = settings.LANGUAGE_COOKIE_NAME in request.COOKIES
        if customer.language_chosen and not switched and not visit.by_staff:
            translation.activate(customer.language)
        with recent_pools():
            return guard_against_staleness(
                request, lambda asked: view(replace(visit, request=asked), *args, **kwargs)
            )

    return guarded


def _visit_of(request: HttpRequest) -> Visit | None:
    if not request.user.is_authenticated:
        return None
    if LOOKING_AT in request.session and may_look(request):
        customer = Customer.objects.filter(pk=request.session[LOOKING_AT]).first()
        return Visit(request, customer, by_staff=True) if customer else None
    if not (accounts := accounts_of(request.user)):
        return None
    chosen = [each for each in accounts if each.pk == request.session.get(CHOSEN)]
    return Visit(request, (chosen or accounts)[0], by_staff=False, accounts=accounts)
