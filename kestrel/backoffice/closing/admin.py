from collections.abc import Callable
from datetime import date
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import ClosedMonth
from apps.billing.ledger.queries import months_to_close
from kestrel.backoffice.closing.points import open_points
from kestrel.core import notation
from kestrel.core.forms import Consequence, Pointer
from kestrel.core.modeladmin import Extension, button, consequence_of, extends
from kestrel.core.periods import Period


def _closable() -> list[Period]:
    return months_to_close(today=timezone.localdate())


def _choices() -> list[tuple[str, str]]:
    months = [(str(month.start), notation.days(month)) for month in _closable()]
    return months or [("", "All that are over are closed")]


class MonthForm(forms.Form):
    month = forms.TypedChoiceField(
        choices=_choices,
        coerce=date.fromisoformat,
        error_messages={
            "required": "There is no month to close.",
            "invalid_choice": "That month is closed already, or is not over yet.",
        },
    )


@extends(ClosedMonth)
class Closing(Extension):
    @button(
        "Close a month",
        on="list",
        form=MonthForm,
        permission="add",
        initial=lambda _: {"month": _choices()[0][0]},
    )
    def close(self, request: HttpRequest, month: date) -> str:
        """This closes the month and all before it, and cannot be undone. Whatever arrives for
        them later is booked on the first open day."""
        points = open_points(Period.month_of(month))
        left = [f"{each.label.lower()} ({each.count})" for each in points]
        closed = ledger.close_month(month, now=timezone.now())
        return f"{closed} is closed." + (f" Left open: {', '.join(left)}." if left else "")

    @consequence_of("close")
    def still_open(
        self, request: HttpRequest, target: None, act: Callable[[], Any], month: date
    ) -> Consequence:
        own = Period.month_of(month)
        first, name = min([own, *_closable()]), notation.days(own)
        also = "" if first == own else f"The months from {notation.days(first)} on close with it.\n"
        pointers = [
            Pointer(f"{each.label}: {each.count:,}", each.link, f"{each.advice}.")
            for each in open_points(own)
        ]
        text = f"Still open in {name}:" if pointers else f"Nothing is open in {name}."
        return Consequence(also + text, unusual=bool(pointers), pointers=pointers)
