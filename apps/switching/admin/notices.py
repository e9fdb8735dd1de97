from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html_join
from django.utils.text import capfirst

from apps.switching import operations
from apps.switching.models import MarketNotice
from apps.switching.schemas import MarketNoticeIn
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import button, consequence_of, day_field

from .base import MarketAdmin, MessageForm, WithMasterData

Kind, Status = MarketNotice.Kind, MarketNotice.Status

USUAL_DISTANCE_DAYS = 183


class NoticeForm(MessageForm):
    schema = MarketNoticeIn

    ean = forms.CharField(label="EAN")
    dossier = forms.CharField(label="Dossier number", required=False)


class LossForm(NoticeForm):
    fixed = {"kind": Kind.LOSS}

    on = day_field("From", help_text="The first day without your supply.")
    waive_exit_fee = forms.BooleanField(label="Waive the exit fee", required=False)


class MasterDataForm(WithMasterData, NoticeForm):
    fixed = {"kind": Kind.MASTER_DATA}

    on = day_field("From")


class ReadingForm(NoticeForm):
    fixed = {"kind": Kind.READING}

    on = day_field("Of", help_text="The reading counts for the start of that day.")
    meter = forms.CharField(label="Meter number", required=False)
    import_normal = forms.DecimalField(label="Import, normal (1.8.2)", required=False)
    import_off_peak = forms.DecimalField(label="Import, off-peak (1.8.1)", required=False)
    export_normal = forms.DecimalField(label="Export, normal (2.8.2)", required=False)
    export_off_peak = forms.DecimalField(label="Export, off-peak (2.8.1)", required=False)
    import_total = forms.DecimalField(label="Import, single register", required=False)
    export_total = forms.DecimalField(label="Export, single register", required=False)
    m3 = forms.DecimalField(label="Gas, in m³", required=False)


def _receive(**told: Any) -> str:
    return operations.receive_notice(MarketNoticeIn(**told), now=timezone.now()).outcome


@admin.register(MarketNotice)
class MarketNoticeAdmin(MarketAdmin[MarketNotice]):
    list_display = ("__str__", "dossier", "status", "outcome", "received_at")
    list_filter = ("status", "kind", "needs_attention")
    search_fields = ("ean__exact", "dossier__exact")
    ordering = ("-pk",)
    fields = ("kind", "ean", "on", "dossier", "says", "status", "outcome", "contract")

    def says(self, notice: MarketNotice) -> str:
        lines = [
            (capfirst(name.replace("_", " ")), _in_words(value))
            for name, value in notice.content.items()
        ]
        return format_html_join("", "<div>{}: {}</div>", lines) or "-"

    @button("Enter a loss", on="list", form=LossForm)
    def loss(self, request: HttpRequest, **told: Any) -> str:
        """The contract ends. Its final invoice follows, with an exit fee inside a fixed term."""
        return _receive(**told)

    @consequence_of("loss")
    def ending(
        self, request: HttpRequest, target: None, act: Callable[[], str], **told: Any
    ) -> Consequence:
        distance = abs(told["on"] - timezone.localdate()).days
        return Consequence(act(), unusual=distance > USUAL_DISTANCE_DAYS)

    @button("Enter master data", on="list", form=MasterDataForm)
    def master_data(self, request: HttpRequest, **told: Any) -> str:
        """What you leave empty stays as it is."""
        return _receive(**told)

    @button("Enter an agreed reading", on="list", form=ReadingForm)
    def reading(self, request: HttpRequest, **told: Any) -> str:
        """It opens or closes the bill. An invoice that has gone out gets a correction."""
        return _receive(**told)

    @button(
        "Withdraw the loss",
        when=lambda notice: notice.kind == Kind.LOSS and notice.status == Status.APPLIED,
    )
    def withdraw(self, request: HttpRequest, loss: MarketNotice) -> str:
        """If the market has withdrawn it. The contract goes on; a final invoice is credited."""
        return _receive(kind=Kind.LOSS_WITHDRAWN, ean=loss.ean, dossier=loss.dossier, on=loss.on)

    @button("Try again", when=lambda notice: notice.status == Status.WAITING)
    def try_again(self, request: HttpRequest, notice: MarketNotice) -> str:
        """Remove the cause first."""
        operations.take_up_notices([notice.ean], now=timezone.now())
        return MarketNotice.objects.get(pk=notice.pk).outcome

    @button("Mark as seen", when=lambda notice: notice.needs_attention)
    def mark_seen(self, request: HttpRequest, notice: MarketNotice) -> str:
        """Takes it off the start page. One that still waits is set aside for good."""
        operations.mark_notice_seen(notice.pk)
        return "It no longer needs attention."


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(value.values())
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
