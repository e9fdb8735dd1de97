"""A customer's statutory path, and the buttons that take its steps."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone

from apps.billing.collection import operations as collection
from apps.billing.collection.models import Debtor
from apps.billing.collection.queries import awaiting_decision
from apps.contracts.admin.base import Form, filled_in
from apps.contracts.models import Contract
from apps.desk import operations, queries
from apps.desk.models import Arrears
from apps.desk.operations.decisions import SHORTEST_NOTICE
from apps.desk.path import REMINDERS, Path
from apps.desk.schemas import DecisionIn, OfferIn, ProtectionIn, StepIn
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import (
    Extension,
    ReadOnlyAdmin,
    button,
    consequence_of,
    extends,
    link_to,
    panel,
)
from kestrel.core.notation import day, euros
from kestrel.core.refusals import Conflict
from kestrel.core.spreadsheets import local_csv_download

from .forms import DecisionForm, OfferForm, ProtectionForm, SignalForm, StepForm

STAGES: dict[str, Callable[[date], QuerySet[Any]]] = {
    "signal": queries.to_signal,
    "decide": awaiting_decision,
}


def _path(row: Any) -> Path:
    """Read once for a page."""
    if not hasattr(row, "path"):
        row.path = queries.path(row.pk, today=timezone.localdate())
    found: Path = row.path
    return found


def _is_overdue(row: Arrears) -> bool:
    return bool(_path(row).overdue)


def _is_undecided(row: Arrears) -> bool:
    coming = queries.coming_decisions(timezone.localdate()).filter(customer=row)
    return _is_overdue(row) and _path(row).is_supplied and not coming


def _signed(form: type[Form], request: HttpRequest, values: dict[str, Any]) -> Form:
    return filled_in(form, values | {"by": request.user.get_username()})


def _proposed_end(row: Arrears) -> dict[str, Any]:
    on = timezone.localdate() + SHORTEST_NOTICE
    choices = [
        (each.pk, f"{each.pk}: {each.connection.commodity} at {each.connection.address_line}")
        for each in queries.contracts_to_end(row.pk, on=on)
    ]
    return {"on": on, "choices": choices, "contracts": [pk for pk, _ in choices]}


class StageFilter(admin.SimpleListFilter):
    title = parameter_name = "stage"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("signal", "To signal to the municipality"), ("decide", "Past the last reminder")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Arrears]) -> QuerySet[Arrears]:
        find = STAGES.get(self.value() or "")
        return queryset.filter(pk__in=find(timezone.localdate())) if find else queryset


@admin.register(Arrears)
class ArrearsAdmin(ReadOnlyAdmin[Arrears]):
    list_display = ["id", "name", "amount", "steps_done", "now"]
    list_display_links = ["id", "name"]
    list_filter = [StageFilter]
    ordering = ["id"]
    search_fields = ["id__exact"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Arrears]:
        """Everybody has a page, so that a protection can be noted before there is a debt."""
        is_one_page = request.resolver_match and "object_id" in request.resolver_match.kwargs
        return Arrears.objects.all() if is_one_page else queries.paths_under_way().order_by("id")

    def get_fieldsets(self, request: HttpRequest, obj: Arrears | None = None) -> Any:
        return []

    def why_locked(self, row: Arrears) -> str:
        return "This customer is anonymised." if row.anonymised_at else ""

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page, today = super().get_changelist_instance(request), timezone.localdate()
        rows = list(page.result_list)
        ids = [row.pk for row in rows]
        coming = queries.coming_decisions(today).filter(customer__in=ids)
        decisions = {each.customer_id: each for each in coming}
        for row, path in zip(rows, queries.paths(ids, today=today), strict=True):
            row.path, row.decision = path, decisions.get(row.pk)
        return page

    @admin.display(description="Overdue")
    def amount(self, row: Arrears) -> Decimal:
        return _path(row).amount

    def steps_done(self, row: Arrears) -> str:
        path = _path(row)
        return f"{len(path.stages) - len(path.to_do)} of {len(path.stages)}"

    def now(self, row: Any) -> str:
        if row.decision:
            return f"Supply ends on {day(row.decision.ends_on)}."
        return next(iter(_path(row).obstacles), "Every step is done: a person decides.")

    @panel("admin/desk/path.html")
    def path(self, request: HttpRequest, row: Arrears) -> dict[str, Any]:
        path, today = _path(row), timezone.localdate()
        return {
            "path": path,
            "today": today,
            "decision": queries.coming_decisions(today).filter(customer=row).first(),
            "stages": [
                (x, [link_to(e.row, e.text) if e.row else e.text for e in x.evidence])
                for x in path.stages
            ],
            "protections": [(link_to(x), x) for x in row.protections.order_by("-pk")],
            "decisions": [(link_to(x), x) for x in row.debt_decisions.order_by("-pk")],
        }

    @button("Remind", when=lambda row: _is_overdue(row) and REMINDERS[-1] in _path(row).to_do)
    def remind(self, request: HttpRequest, row: Arrears) -> str:
        sent = collection.send_reminder(row.pk, today=timezone.localdate())
        return f"Reminder {sent.level} asks for {euros(sent.amount)}. {_how_it_goes(row)}"

    @button("Offer a plan", form=OfferForm, when=_is_overdue)
    def offer(self, request: HttpRequest, row: Arrears, **values: Any) -> str:
        """Writes to offer these terms, and points a household to debt help. If they accept,
        agree the plan on their account."""
        step = operations.send_offer(row.pk, _signed(OfferIn, request, values), now=timezone.now())
        return f"{step.evidence} {_how_it_goes(row)}"

    @button("Record a step", form=StepForm, when=_is_overdue)
    def record(self, request: HttpRequest, row: Arrears, **values: Any) -> str:
        """For a call, a visit, or whatever else was done outside Kestrel."""
        form = _signed(StepIn, request, values)
        return f"Recorded: {operations.record_step(row.pk, form, now=timezone.now())}."

    @button("Note a protection", form=ProtectionForm)
    def protect(self, request: HttpRequest, row: Arrears, **values: Any) -> str:
        """While it holds, supply does not end for debt. An end that lies ahead is taken back."""
        operations.protect(row.pk, _signed(ProtectionIn, request, values), now=timezone.now())
        if past := queries.endings_for_debt().filter(contract__customer=row).last():
            return f"It is noted, but {past}. Reopen that contract if supply is to resume."
        return "It is noted. Supply does not end for debt while it holds."

    @button(
        "End supply for debt",
        form=DecisionForm,
        permission="decide",
        when=_is_undecided,
        initial=_proposed_end,
    )
    def end_supply(self, request: HttpRequest, row: Arrears, **values: Any) -> str:
        """This is your decision, and is kept under your name. The customer gets a letter."""
        form = _signed(DecisionIn, request, values)
        decision = operations.end_supply(row.pk, form, now=timezone.now())
        return f"Supply ends on {day(decision.ends_on)}. {_how_it_goes(row)}"

    @consequence_of("end_supply")
    def foresee_end(
        self, request: HttpRequest, row: Arrears, act: Callable[[], str], **values: Any
    ) -> Consequence:
        act()
        decision = row.debt_decisions.latest("pk")
        said = f"From {day(decision.ends_on)} {row.name} is not supplied, for a debt of"
        return Consequence(f"{said} {euros(decision.amount)}.\n{decision.evidence}", unusual=True)

    @button("Download the list for the municipality", on="selection", permission="view")
    def download(self, request: HttpRequest, rows: QuerySet[Arrears]) -> StreamingHttpResponse:
        today = timezone.localdate()
        if not (listed := queries.signal_rows(rows, today=today)):
            raise Conflict("None of these is to be signalled now. Their pages say what is next.")
        return local_csv_download(f"signals-{today}.csv", queries.SIGNAL_COLUMNS, listed)

    @button("Mark as signalled", on="selection", form=SignalForm)
    def mark_signalled(self, request: HttpRequest, rows: QuerySet[Arrears], **values: Any) -> str:
        """Do this once the list has been handed over. The municipality then has four weeks."""
        ids = list(rows.values_list("pk", flat=True))
        form = _signed(StepIn, request, values | {"kind": "signal"})
        operations.record_signals(ids, form, now=timezone.now())
        return f"Signalled: {len(ids)}."


def _how_it_goes(row: Arrears) -> str:
    if row.post_email:
        return f"The letter goes to {row.post_email}."
    return "It counts once you have posted it: see Letters to post."


@extends(Debtor)
@extends(Contract)
class InArrears(Extension):
    @panel("admin/desk/in_arrears.html")
    def in_arrears(self, request: HttpRequest, row: Debtor | Contract) -> dict[str, Any] | None:
        customer_id = row.customer_id if isinstance(row, Contract) else row.pk
        is_late = queries.paths_under_way().filter(pk=customer_id).exists()
        is_shown = is_late and request.user.has_perm("desk.view_arrears")
        return {"customer_id": customer_id} if is_shown else None
