"""The parts of an admin page, which its own class or a higher app's `Extension` may declare."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, update_wrapper
from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from kestrel.core.forms import Consequence

Declared = TypeVar("Declared", bound="Part")
Added = TypeVar("Added", bound="type[Extension]")

EXTENSIONS: dict[type[Model], list[type["Extension"]]] = defaultdict(list)


class Extension:
    """Has methods marked with `button`, `panel` or `consequence_of`, as a page itself may."""

    media = forms.Media()

    def __init__(self, page: admin.ModelAdmin[Any]) -> None:
        self.page = page

    def columns(self, request: HttpRequest) -> list[Callable[[Any], object]]:
        """Further columns of the list."""
        return []

    def look_up(self, rows: Sequence[Any]) -> None:
        """Gets one page of the list, to fetch what the columns show for all its rows at once."""

    def find(self, text: str) -> list[QuerySet[Any]]:
        """Further rows for the list's search box."""
        return []


def extends(model: type[Model]) -> Callable[[Added], Added]:
    """Adds an `Extension` to this model's page. Use it in an app's `admin` module."""

    def add(extension: Added) -> Added:
        EXTENSIONS[model].append(extension)
        return extension

    return add


@dataclass(frozen=True)
class Part:
    handler: Callable[..., Any]


@dataclass(frozen=True)
class Panel(Part):
    template: str


@dataclass(frozen=True)
class Forecast(Part):
    actions: tuple[str, ...]


def panel(template: str) -> Callable[[Callable[..., dict[str, Any] | None]], Panel]:
    """Shows the template above a row's fields, with the row as `original`.

    The method gets the request and the row. It returns the context, or None for no panel.
    """
    return lambda handler: Panel(handler, template)


def consequence_of(*actions: str) -> Callable[[Callable[..., Consequence]], Forecast]:
    """Makes these buttons, or the page's own "add", "save" and "delete", say what they will cause.

    The method gets the request; the button's target, or the row (None when adding); `act`; and a
    button's values by keyword. It may call `act()`, which does the deed, to look at the result:
    all is rolled back afterwards. For "add" and "save", `act()` returns the row as saved.
    """
    return lambda handler: Forecast(handler, actions)


def parts_of(owners: Sequence[object], kind: type[Declared]) -> list[Declared]:
    """Each with its handler bound to the page or extension that declares it."""
    return [
        replace(part, handler=update_wrapper(partial(part.handler, owner), part.handler))
        for owner in owners
        for part in _members(type(owner)).values()
        if isinstance(part, kind)
    ]


def _members(owner: type) -> dict[str, object]:
    """In the order in which they are written, a base class's first."""
    return {name: each for cls in reversed(owner.__mro__) for name, each in vars(cls).items()}
