"""Lists as `{"items": [...], "next": cursor}`, paged by key so that no page gets slower."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from pydantic import BaseModel, Field

from kestrel.core.refusals import Refusal
from kestrel.core.schema import Schema

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)


class Page(Schema, Generic[Item]):
    items: list[Item]
    next: str | None


class BadCursor(Refusal):
    pass


class Paging(BaseModel):
    """Query parameters: take as `paging: Query[Paging]`."""

    after: str | None = Field(None, description="The `next` of the page before")
    limit: int = Field(100, ge=1, le=1000)

    def page(self, rows: QuerySet[Row], show: Callable[[Row], Item], key: str = "pk") -> Page[Item]:
        """One page of `rows`, in the order of `key`, a unique field."""
        if self.after:
            try:
                rows = rows.filter(**{f"{key}__gt": self.after})
            except (ValueError, ValidationError):
                raise BadCursor(f"{self.after!r} is not a cursor of this list.") from None
        found = list(rows.order_by(key)[: self.limit + 1])
        shown = found[: self.limit]
        cursor = str(getattr(shown[-1], key)) if len(found) > self.limit else None
        return Page[Any](items=[show(row) for row in shown], next=cursor)


def in_pages(rows: QuerySet[Row], size: int = 1000) -> Iterator[Row]:
    """All of them in the order of their keys, with no cursor or transaction left open between."""
    page = list(rows.order_by("pk")[:size])
    while page:
        yield from page
        page = list(rows.filter(pk__gt=page[-1].pk).order_by("pk")[:size])
