from typing import Any, TypeVar

import msgspec
from django.db import models

Value = TypeVar("Value")


class StructField(models.Field[Value, Value]):
    """A JSON column that is read as msgspec structs. To migrations it is a plain JSONField."""

    empty_strings_allowed = False

    def __init__(self, shape: type[Value], **options: Any) -> None:
        self.decoder = msgspec.json.Decoder(shape)
        super().__init__(editable=False, **options)

    def clone(self) -> Any:
        return models.JSONField()

    def db_type(self, connection: Any) -> str:
        return "jsonb"

    def from_db_value(self, text: str | None, *_: Any) -> Value | None:
        return None if text is None else self.decoder.decode(text)

    def get_prep_value(self, value: Value) -> str:
        return msgspec.json.encode(value).decode()
