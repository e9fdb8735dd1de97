"""Admin pages that change things only through an app's operations, and log what they change."""

from .base import KestrelAdmin, ReadOnlyAdmin, ReadOnlyInline, link_to
from .buttons import DateInput, OptionalReasonForm, ReasonForm, button, day_field
from .extensions import Extension, consequence_of, extends, panel

__all__ = [
    "DateInput",
    "Extension",
    "KestrelAdmin",
    "OptionalReasonForm",
    "ReadOnlyAdmin",
    "ReadOnlyInline",
    "ReasonForm",
    "button",
    "consequence_of",
    "day_field",
    "extends",
    "link_to",
    "panel",
]
