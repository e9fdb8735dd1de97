"""Admin pages that change things only through an app's operations, and log what they change."""

from .base import KestrelAdmin, ReadOnlyAdmin, ReadOnlyInline, link_to
from .buttons import DateInput, button

__all__ = ["DateInput", "KestrelAdmin", "ReadOnlyAdmin", "ReadOnlyInline", "button", "link_to"]
