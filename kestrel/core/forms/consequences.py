"""A form says what it will cause, and asks again when that is unusual."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from django.contrib.messages.storage import default_storage
from django.db import transaction
from django.forms import BaseForm
from django.http import HttpRequest

AGREED = "_agreed"
PREVIEW = "_preview"


@dataclass(frozen=True)
class Pointer:
    """Something to see to first, and the page for that."""

    text: str
    url: str
    advice: str


@dataclass(frozen=True)
class Consequence:
    """Whole sentences, in euros and days."""

    text: str
    unusual: bool = False
    # By a field's name: a value that the admin fills in while the field is still empty.
    proposes: Mapping[str, str] = field(default_factory=dict)
    # Listed under the text.
    pointers: Sequence[Pointer] = ()

    def __add__(self, other: "Consequence") -> "Consequence":
        text = f"{self.text}\n{other.text}".strip()
        proposes, pointers = {**self.proposes, **other.proposes}, (*self.pointers, *other.pointers)
        return Consequence(text, self.unusual or other.unusual, proposes, pointers)

    @property
    def digest(self) -> str:
        """What the tick sends, so that a yes holds for these figures alone."""
        said = "".join([self.text, *(each.text for each in self.pointers)])
        return sha256(said.encode()).hexdigest()[:16]

    def is_agreed_in(self, data: Mapping[str, Any]) -> bool:
        return PREVIEW not in data and (not self.unusual or data.get(AGREED) == self.digest)


def agreed(form: BaseForm, consequence: Consequence) -> bool:
    """Whether a valid form may go ahead. If not, show it again: it then has the question."""
    form.consequence = consequence  # type: ignore[attr-defined]
    return consequence.is_agreed_in(form.data)


@contextmanager
def rehearsing(request: HttpRequest) -> Iterator[HttpRequest]:
    """All that is stored or published inside is rolled back. Yields a request that nobody hears."""
    unheard = copy(request)
    unheard.META = dict(request.META)
    unheard._messages = default_storage(unheard)  # type: ignore[attr-defined]
    with transaction.atomic():
        yield unheard
        transaction.set_rollback(True)
