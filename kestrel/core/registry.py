"""What Kestrel can be extended with. Its own parts and a plugin's are declared in the same way."""

import sys
from collections.abc import Callable
from traceback import walk_stack
from typing import Any, NoReturn, TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.db.models import QuerySet

Thing = TypeVar("Thing")

REGISTRIES: dict[str, "Registry[Any]"] = {}


class NotDeclared(KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


class Registry(dict[str, Thing]):
    """The things of one kind, by the name that data and settings know them by."""

    def __init__(self, kind: str, *, chosen_by: str = "") -> None:
        """`chosen_by` is the setting that names one of them, if there is such a setting."""
        self.kind, self.chosen_by = kind, chosen_by
        self.needs: list[Callable[[str], str | None]] = []
        self._modules: dict[str, str] = {}
        REGISTRIES[kind] = self

    def declare(self, name: str, thing: Thing) -> None:
        if name in self:
            raise ImproperlyConfigured(f"The {self.kind} {name} is declared twice.")
        self[name] = thing
        running = (frame for frame, _ in walk_stack(sys._getframe()))
        loading = (x.f_globals["__name__"] for x in running if x.f_code.co_name == "<module>")
        self._modules[name] = next(loading, "")

    def declared_in(self, package: str) -> list[str]:
        """The names that were declared as one of its modules was being imported."""
        return [x for x in self if f"{self._modules.get(x)}.".startswith(f"{package}.")]

    def needed_by(self, find: Callable[[str], str | None]) -> Callable[[str], str | None]:
        """Marks a function that says which stored data cannot do without a name, if any.

        It is asked only about a name that has gone, so it may be slow.
        """
        self.needs.append(find)
        return find

    def __missing__(self, name: str) -> NoReturn:
        raise NotDeclared(f"There is no {self.kind} {name}. Is a plugin missing?")


def some(what: str, names: QuerySet[Any, Any]) -> str | None:
    """For `needed_by`: "the product A and 2 more"."""
    if not (count := names.count()):
        return None
    return f"the {what} {names.first()}" + (f" and {count - 1:,} more" if count > 1 else "")
