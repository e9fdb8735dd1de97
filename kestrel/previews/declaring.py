"""Declaring a sample, in an app's `samples.py`. It may not need the database.

    mail_sample("reminder", "When an invoice is overdue.", reminder={"amount": Decimal("84.50")})

Its values are also the placeholders that an override of that mail may use.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from django.utils.translation import get_language

from kestrel.brand.models import Brand
from kestrel.core.registry import Registry
from kestrel.mail import framing
from kestrel.mail.models import Mail
from kestrel.mail.operations import compose, values_for
from kestrel.previews.made_up import CUSTOMER, Record, as_records


class Layout(Protocol):
    @property
    def source(self) -> str: ...
    def pdf(self, data: object, brand: Brand | None) -> bytes: ...
    def pictures(self, data: object, brand: Brand | None) -> list[bytes]: ...
    def missing_fonts(self, data: object, brand: Brand | None) -> list[str]: ...


@dataclass(frozen=True)
class MailSample:
    """In the active language."""

    name: str
    about: str
    values: Mapping[str, Any]
    attaches: str

    @property
    def source(self) -> str:
        return f"templates/mail/{self.name}.txt"

    def mail(self, brand: Brand | None) -> Mail:
        context = self._context(brand)
        return compose(self.name, key="", customer=context["customer"], context=context)

    def make(self, brand: Brand | None) -> framing.Framed:
        return framing.framed(self.mail(brand), brand)

    def placeholders(self, brand: Brand | None) -> dict[str, Any]:
        context = self._context(brand)
        return values_for(context["customer"], context)

    def templates(self, brand: Brand) -> Iterator[tuple[str, dict[str, Any]]]:
        """Those that make this mail, each with what it gets."""
        yield f"mail/{self.name}.txt", self.placeholders(brand)
        around = framing.values_for(Mail(subject="A subject", body="A text"), brand)
        yield from ((each, around) for each in (framing.FOOTER, framing.FRAME))

    def _context(self, brand: Brand | None) -> dict[str, Any]:
        values = {name: as_records(each) for name, each in self.values.items()}
        customer = Record(**CUSTOMER, **self.values.get("customer", {}), language=get_language())
        return values | {"customer": customer, "brand": brand}


@dataclass(frozen=True)
class DocumentSample:
    """In the active language."""

    name: str
    about: str
    layout: Layout
    data: Callable[[], Mapping[str, Any]]

    @property
    def source(self) -> str:
        return self.layout.source

    def make(self, brand: Brand | None) -> bytes:
        return self.layout.pdf(self.data(), brand)

    def pictures(self, brand: Brand | None) -> list[bytes]:
        return self.layout.pictures(self.data(), brand)


Sample = MailSample | DocumentSample

SAMPLES: Registry[Sample] = Registry("sample")


def mail_sample(name: str, about: str, /, **values: Any) -> None:
    """Of `mail/<name>.txt`. A dict stands for a row. `attaches` names a document's sample."""
    attaches = values.pop("attaches", "")
    SAMPLES.declare(name, MailSample(name, about, values, attaches))


def document_sample(
    name: str, about: str, layout: Layout, data: Callable[[], Mapping[str, Any]]
) -> None:
    SAMPLES.declare(f"{name}.pdf", DocumentSample(f"{name}.pdf", about, layout, data))
