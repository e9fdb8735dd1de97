"""A channel is one EAN in one direction. Gas has only an import channel."""

from enum import StrEnum


class Direction(StrEnum):
    IMPORT = "import"
    EXPORT = "export"


def channel_of(ean: str, direction: Direction) -> int:
    """A channel's id follows from its name, so an upload never has to look one up."""
    return int(ean) * 2 + (direction == Direction.EXPORT)


def channels_of(ean: str) -> list[int]:
    return [channel_of(ean, direction) for direction in Direction]


def ean_of(channel: int) -> str:
    return f"{channel // 2:018}"


def direction_of(channel: int) -> Direction:
    return Direction.EXPORT if channel % 2 else Direction.IMPORT


def is_ean(text: str) -> bool:
    """Eighteen digits; the check digit may be wrong."""
    return len(text) == 18 and text.isascii() and text.isdigit()
