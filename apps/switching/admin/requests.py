"""The desk queue: staff take a request to their provider's portal, and enter its answer here."""

from collections.abc import Callable
from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from apps.contracts.schemas.fields import Ean
from apps.switching import operations, queries
from apps.switching.models import MarketRequest, SignUp
from apps.switching.schemas import ConfirmationIn, RejectionIn
from kestrel.core import notation
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import button, consequence_of, day_field, link_to
from kestrel.core.schema import Day, Schema

from .base import MarketAdmin, MessageForm, WithMasterData

Kind, Status = MarketRequest.Kind, MarketRequest.Status

USUAL_SHIFT_DAYS = 31


class ConfirmationForm(WithMasterData):
    schema = ConfirmationIn

    dossier = forms.CharField(label="Dossier number")
    on = day_field("Confirmed for", help_text="Change it if the market gives another date.")


class FoundForm(WithMasterData):
    schema = ConfirmationIn

    ean = forms.CharField(label="EAN")


class RejectionForm(MessageForm):
    schema = RejectionIn

    code = forms.CharField(label="Rejection code", required=False)
    reason = forms.CharField(widget=forms.TextInput({"size": 60}))


class NextTry(Schema):
    ean: Ean = ""
    on: Day


class NextTryForm(MessageForm):
    schema = NextTry

    ean = forms.CharField(label="EAN", required=False, help_text="Leave it empty to look it up.")
    on = day_field("From")


def _is_unanswered(asked: MarketRequest) -> bool:
    """An answer can still come for one that has expired or was withdrawn."""
    return asked.status not in (Status.CONFIRMED, Status.REJECTED)


def _can_be_asked_again(asked: MarketRequest) -> bool:
    supply = asked.supply
    if supply is None or supply.contract_id or supply.signup.status == SignUp.Status.CANCELED:
        return False
    is_stuck = asked.status in (*MarketRequest.FAILED, Status.HELD) or not asked.wanted
    return is_stuck and not asked.reverses_id and not queries.later_requests(asked).exists()


@admin.register(MarketRequest)
class MarketRequestAdmin(MarketAdmin[MarketRequest]):
    list_display = ("__str__", "name", "address", "status", "reason", "due_at")
    list_filter = ("status", "kind", "needs_attention")
    search_fields = ("ean__exact", "dossier__exact")
    ordering = ("-pk",)
    fields = (
        *("kind", "ean", "commodity", "on", "name", "address", "about"),
        *("status", "due_at", "dossier", "agreed_on", "code", "reason"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[MarketRequest]:
        return queries.market_requests()

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        """A queue is worked off from its oldest, so that a reversal goes before what follows it."""
        return ("pk",) if request.GET.get("status__exact") == Status.OPEN else self.ordering

    def address(self, asked: MarketRequest) -> str:
        return asked.place.address_line if asked.place else "-"

    def about(self, asked: MarketRequest) -> str:
        if asked.reverses:
            dossier = asked.reverses.dossier or "without a number"
            return link_to(asked.reverses, f"Takes back dossier {dossier}: {asked.reverses}")
        row = asked.supply.signup if asked.supply else asked.contract
        return link_to(row) if row else "-"

    @button(
        "Confirm",
        form=ConfirmationForm,
        when=lambda asked: (
            _is_unanswered(asked) and asked.kind != Kind.FIND_EAN and asked.status != Status.HELD
        ),
        initial=lambda asked: {"on": asked.on},
    )
    def confirm(self, request: HttpRequest, asked: MarketRequest, **answer: Any) -> str:
        """Enter the market's answer. Master data that you leave empty stays as it is."""
        done = operations.confirm(asked.pk, ConfirmationIn(**answer), now=timezone.now())
        if done.wanted:
            return "The confirmation is entered."
        return "It was no longer wanted. What has to be taken back is in the queue."

    @consequence_of("confirm")
    def shift(
        self, request: HttpRequest, asked: MarketRequest, act: Callable[[], str], **answer: Any
    ) -> Consequence:
        days = (answer["on"] - asked.on).days
        if not days:
            return Consequence("That is the date that was asked for.")
        how = f"{abs(days)} days {'after' if days > 0 else 'before'} {notation.day(asked.on)}"
        said = f"That is {how}, which was asked for. Supply and billing follow the market's date."
        return Consequence(said, unusual=abs(days) > USUAL_SHIFT_DAYS)

    @button(
        "Enter the EAN",
        form=FoundForm,
        when=lambda asked: asked.is_open and asked.kind == Kind.FIND_EAN,
    )
    def found(self, request: HttpRequest, asked: MarketRequest, **answer: Any) -> str:
        """The request for its supply follows at once."""
        operations.confirm(asked.pk, ConfirmationIn(**answer), now=timezone.now())
        return "The EAN is entered, and the next request is in the list."

    @button("Reject", form=RejectionForm, when=_is_unanswered)
    def reject(self, request: HttpRequest, asked: MarketRequest, **answer: Any) -> str:
        """What it was asked for is called off. The customer is mailed, without these words."""
        operations.reject(asked.pk, RejectionIn(**answer), now=timezone.now())
        return "The rejection is entered."

    @button(
        "Ask again",
        form=NextTryForm,
        when=_can_be_asked_again,
        initial=lambda asked: {"ean": asked.ean, "on": max(asked.on, timezone.localdate())},
    )
    def ask_again(self, request: HttpRequest, asked: MarketRequest, on: date, ean: str = "") -> str:
        """Mend the EAN or the date, or check a held move-in with the occupant first.

        If the market confirms, the contract is signed.
        """
        checked = NextTry(on=on, **({"ean": ean} if ean else {}))
        operations.ask_again(asked.pk, ean=checked.ean, on=on, now=timezone.now())
        return "A new request is in the list."

    @button("Mark as seen", when=lambda asked: asked.needs_attention)
    def mark_seen(self, request: HttpRequest, asked: MarketRequest) -> str:
        """Takes it off the start page."""
        operations.mark_request_seen(asked.pk)
        return "It no longer needs attention."
