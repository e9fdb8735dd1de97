"""What travels over the bus: events, commands and their replies."""

import re
from typing import Any, ClassVar, dataclass_transform

import msgspec
from django.core.exceptions import ImproperlyConfigured

EVENT_CLASSES: dict[str, type["Event"]] = {}


class Unavailable(Exception):
    """Something that a handler needs is away. The subscriber waits, and no event is blamed."""


class _KeywordOnly(msgspec.StructMeta):
    """Of a struct's options, `kw_only` is the one that subclasses do not inherit."""

    def __new__(cls, *definition: Any, **options: Any) -> Any:
        options["kw_only"] = True
        return super().__new__(cls, *definition, **options)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(msgspec.field,))
class Event(msgspec.Struct, metaclass=_KeywordOnly, frozen=True, rename="camel"):
    """Something that has happened, named in the past tense.

    The class's name is public: `FinalReadingRecorded` goes out as `final_reading.recorded`.
    """

    type_name: ClassVar[str]
    schema_version: ClassVar[int] = 1

    def __init_subclass__(cls, **options: Any) -> None:
        if cls.__name__ == "Command" or cls.__name__.startswith("_"):
            return
        cls.type_name = cls._name_from(re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower())
        if EVENT_CLASSES.setdefault(cls.type_name, cls) is not cls:
            raise ImproperlyConfigured(f"Two events are called {cls.__name__}.")

    @classmethod
    def _name_from(cls, words: str) -> str:
        return ".".join(words.rsplit("_", 1))

    @property
    def subject(self) -> str:
        """What it is about. A subscriber sees one subject's events in the order of commit."""
        raise NotImplementedError(f"{type(self).__name__} needs a `subject` property.")

    @classmethod
    def upgrade(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        """The data of an earlier `schema_version`, in the present form."""
        return data


class Command(Event):
    """A request to exactly one handler, named in the imperative. A `Reply` answers it."""

    reply_key: str = ""
    """Comes back in the reply, so that the sender can tell which request is answered."""

    @classmethod
    def _name_from(cls, words: str) -> str:
        return f"command.{words}"


class Reply(Event):
    """A command was carried out, or refused. It has the command's subject."""

    command: str
    about: str
    reply_key: str
    result: dict[str, str] = msgspec.field(default_factory=dict)
    refusal: str | None = None
    detail: str = ""

    @classmethod
    def _name_from(cls, words: str) -> str:
        return "command.answered"

    @property
    def subject(self) -> str:
        return self.about

    @property
    def refused(self) -> bool:
        return self.refusal is not None
