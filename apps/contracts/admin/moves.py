from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html_join

from apps.contracts import operations, queries
from apps.contracts.models import Contract, Move, MoveLeg
from apps.contracts.schemas import MoveChange
from kestrel.core.modeladmin import (
    OptionalReasonForm,
    ReadOnlyAdmin,
    ReadOnlyInline,
    button,
    day_field,
    link_to,
)
from kestrel.events.sagas import operations as sagas
from kestrel.events.sagas.admin import timeline_of
from kestrel.events.sagas.models import Saga

from .base import filled_in


class MoveForm(forms.Form):
    new_ean = forms.CharField(label="New EAN")
    move_out_on = day_field("Moving out on", help_text="The first day without supply here.")
    move_in_on = day_field("Moving in on", help_text="The first day of supply there.")
    other_contract = forms.CharField(
        label="Contract that moves along", required=False, help_text="Such as the one for gas."
    )
    other_ean = forms.CharField(label="Its new EAN", required=False)
    ends = forms.CharField(
        label="Contract that ends",
        required=False,
        help_text="Such as gas, if the new home has none.",
    )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        other = {
            "contract": values.pop("other_contract", ""),
            "new_ean": values.pop("other_ean", ""),
        }
        return values | {
            "also": [other] if any(other.values()) else [],
            "ends": [values["ends"]] if values.get("ends") else [],
        }


class MoveChangeForm(forms.Form):
    move_out_on = day_field("Moving out on", required=False)
    move_in_on = day_field("Moving in on", required=False)
    new_ean = forms.CharField(label="New EAN of the first contract", required=False)


class LegInline(ReadOnlyInline):
    model = MoveLeg
    fields = readonly_fields = ("contract", "old_connection", "new_connection", "continues_as")

    def old_connection(self, leg: MoveLeg) -> str:
        return link_to(leg.contract.connection)

    def continues_as(self, leg: MoveLeg) -> str:
        if (new := leg.new_contract) is None:
            return "It ends"
        return link_to(new) if new.status == Contract.Status.SIGNED else new.get_status_display()


def _is_under_way(move: Move) -> bool:
    return move.saga.status == Saga.Status.RUNNING and not queries.move_is_waiting(move)


@admin.register(Move)
class MoveAdmin(ReadOnlyAdmin[Move]):
    list_display = ("customer", "new_address", "move_out_on", "move_in_on", "status")
    list_filter = ("saga__status", "needs_attention")
    search_fields = ("legs__contract__id__exact",)
    fields = ("customer", "move_out_on", "move_in_on", "status", "remarks", "timeline")
    inlines = (LegInline,)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Move]:
        return queries.moves()

    def new_address(self, move: Move) -> str:
        return move.moving_legs[0].reservation.connection.address_line

    @admin.display(ordering="saga__status")
    def status(self, move: Move) -> str:
        if move.awaits_market and move.saga.status == Saga.Status.RUNNING:
            return "Waiting for the market"
        waits = queries.move_is_waiting(move)
        return "Waiting for its date" if waits else move.saga.get_status_display()

    def remarks(self, move: Move) -> str:
        remarks = [move.saga.reason, move.note_for_staff, *queries.move_warnings(move)]
        return format_html_join("", "<div>{}</div>", [[each] for each in remarks if each]) or "-"

    def timeline(self, move: Move) -> str:
        return timeline_of(move.saga)

    @button("Change", form=MoveChangeForm, when=queries.move_in_can_change)
    def change(self, request: HttpRequest, move: Move, **values: Any) -> str:
        """What is left empty stays as it is. After moving out, that day no longer changes."""
        operations.change_move(move.pk, filled_in(MoveChange, values), now=timezone.now())
        return "The move is changed."

    @button("Cancel move", form=OptionalReasonForm, when=queries.move_is_waiting)
    def cancel(self, request: HttpRequest, move: Move, reason: str) -> str:
        """The new address is released, and the customer is mailed."""
        operations.cancel_move(move.pk, reason=reason, now=timezone.now())
        return "The move is canceled."

    @button("Undo move", form=OptionalReasonForm, when=_is_under_way)
    def undo(self, request: HttpRequest, move: Move, reason: str) -> str:
        """What has been done is compensated: a final invoice is credited, the contract reopens."""
        sagas.abort(move.pk, reason=reason or "Staff undid it.", now=timezone.now())
        return "The move is being undone."

    @button("Retry", when=lambda move: move.saga.status == Saga.Status.STUCK)
    def retry(self, request: HttpRequest, move: Move) -> str:
        """Tries the compensation that failed again. Remove its cause first."""
        sagas.retry(move.pk, now=timezone.now())
        return "The compensation is being tried again."

    @button("Mark as seen", when=lambda move: move.needs_attention)
    def mark_seen(self, request: HttpRequest, move: Move) -> str:
        """Takes it off the list of moves that need attention."""
        operations.mark_move_seen(move.pk)
        return "The move no longer needs attention."
