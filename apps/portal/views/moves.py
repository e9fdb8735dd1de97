"""Announcing a move, and following it."""

from uuid import UUID

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from apps.contracts import operations
from apps.contracts import queries as contracts
from apps.contracts.models import Move
from apps.contracts.schemas import MoveChange
from apps.portal.forms.moves import MoveDatesForm, MoveForm
from apps.portal.visits import Visit, portal_page
from kestrel.core.refusals import Refusal

STEPS = {
    "end_old_contract": _("End the contract at your old address"),
    "record_final_reading": _("Record the last meter reading"),
    "issue_final_invoice": _("Send the final invoice"),
    "start_new_contract": _("Start the contract at your new address"),
}

# By a refusal's code. Its own words are for staff, and may name another customer's contract.
REFUSALS = {
    "connection_taken": _(
        "That address has a contract on that day. Check the date, or contact us."
    ),
    "move_under_way": _("You have announced a move from this address already."),
    "move_has_begun": _("This move has begun, so it can no longer be changed."),
    "ends_before_start": _("You cannot move out before your contract has started."),
}
ANY_REFUSAL = _("We cannot arrange this move online. Please contact us.")


@portal_page
def moves(visit: Visit) -> HttpResponse:
    form = MoveForm(visit.posted, supplies=visit.current_supplies, today=visit.today)
    if form.is_valid():
        try:
            announced = operations.announce_move(form.move(), now=visit.now)
            return visit.done(_("We have your move."), "move", announced.pk)
        except Refusal as refusal:
            form.add_error(None, REFUSALS.get(refusal.code, ANY_REFUSAL))
    return visit.page(
        "moves",
        "account",
        form=form if visit.current_supplies else None,
        moves=contracts.moves_of(visit.customer.pk),
        title=_("Moving house"),
        intro=_("Your contract comes along, and you get a final invoice for the old address."),
        submit=_("Announce the move"),
    )


@portal_page
def move(visit: Visit, id: UUID) -> HttpResponse:
    stamp, found = visit.stamp, _own(visit, id)
    legs = found.moving_legs
    return visit.page(
        "move",
        "account",
        stamp=stamp,
        move=found,
        old=legs[0].contract.connection,
        new=legs[0].new_connection,
        steps=[(STEPS[step.name], step) for step in contracts.move_steps(found)],
        is_waiting=contracts.move_is_waiting(found),
        was_called_off=found.saga.finished_at and not found.saga.actions.all(),
        is_not_connected=not all(leg.reservation.connection.is_connected for leg in legs),
        can_change=contracts.move_in_can_change(found),
        left_behind=[each.connection for each in contracts.left_behind(found)],
    )


@portal_page
def change(visit: Visit, id: UUID) -> HttpResponse:
    found = _own(visit, id)
    # A day of moving out that was sent from an older page is refused, rather than dropped.
    has_left = not contracts.move_is_waiting(found) and "move_out_on" not in visit.request.POST
    form = MoveDatesForm(visit.posted, today=visit.today, initial=vars(found), has_left=has_left)
    if form.is_valid():
        try:
            operations.change_move(id, MoveChange(**form.cleaned_data), now=visit.now)
            return visit.done(_("Your move has new dates."), "move", id)
        except Refusal as refusal:
            form.add_error(None, REFUSALS.get(refusal.code, ANY_REFUSAL))
    return visit.page("form", "account", form=form, title=_("Change the dates"))


@portal_page
def end_the_rest(visit: Visit, id: UUID) -> HttpResponse:
    found, form = _own(visit, id), Form(visit.posted)
    if form.is_valid():
        ends = [leg.contract_id for leg in found.ending_legs]
        ends += [each.pk for each in contracts.left_behind(found)]
        try:
            operations.change_move(id, MoveChange(ends=ends), now=visit.now)
            return visit.done(_("It ends on the day that you move out."), "move", id)
        except Refusal as refusal:
            form.add_error(None, REFUSALS.get(refusal.code, ANY_REFUSAL))
    intro = _("It then ends on the day that you move out, with a final invoice and no exit fee.")
    title = _("End what stays behind")
    return visit.page("form", "account", form=form, title=title, intro=intro, submit=title)


@portal_page
def cancel(visit: Visit, id: UUID) -> HttpResponse:
    found = _own(visit, id)
    if visit.posted is not None:
        try:
            operations.cancel_move(found.pk, reason="The customer called it off.", now=visit.now)
        except Refusal as refusal:
            messages.error(visit.request, REFUSALS.get(refusal.code, ANY_REFUSAL))
        return redirect("portal:move", id)
    intro = _("Your contract then goes on at your present address.")
    title = _("Cancel the move")
    return visit.page("form", "account", form=Form(), title=title, intro=intro, submit=title)


def _own(visit: Visit, id: UUID) -> Move:
    return get_object_or_404(contracts.moves_of(visit.customer.pk), pk=id)
