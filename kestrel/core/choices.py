"""Choices whose short name, such as `Status`, other models use too."""

from typing import Any

from django.db import models
from pydantic_core import CoreSchema, core_schema


class Choices(models.TextChoices):
    """OpenAPI keeps one definition per name, so these are spelled out wherever they are used."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        return core_schema.enum_schema(cls, list(cls), sub_type="str")
