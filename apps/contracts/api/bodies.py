"""Bodies that hold one object or an array, and answers in the same shape."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from django.db.models import Model, QuerySet
from ninja import Status
from pydantic import Field, TypeAdapter, WrapValidator

from kestrel.core.limits import RECORDS
from kestrel.core.paging import Page, Paging
from kestrel.core.schema import Schema

Form = TypeVar("Form", bound=Schema)
Row = TypeVar("Row", bound=Model)


def one_or_many(form: type[Schema]) -> Any:
    """Marks a body. Its errors are those of the shape that was sent, not of both."""
    many: TypeAdapter[Any] = TypeAdapter(
        Annotated[list[form], Field(max_length=RECORDS.most)]  # type: ignore[arg-type, valid-type]
    )
    return WrapValidator(
        lambda body, _: (
            many.validate_python(body) if isinstance(body, list) else form.model_validate(body)
        )
    )


def listed(body: Form | list[Form]) -> list[Form]:
    return body if isinstance(body, list) else [body]


def created(body: object, answers: list[Form]) -> Status[Form | list[Form]]:
    return Status(201, answers if isinstance(body, list) else answers[0])


def page_of(
    rows: QuerySet[Row], show: Callable[[Sequence[Row]], list[Form]], paging: Paging
) -> Page[Form]:
    page = paging.page(rows, lambda row: row)
    return Page[Any](items=show(page.items), next=page.next)
