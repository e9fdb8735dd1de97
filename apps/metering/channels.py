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


def check_digit(ean: str) -> int:
    """GS1's, for 18 digits. Written out, since every upload asks it for each EAN."""
    digits = ean.encode()
    return (35 * ord("0") - 3 * sum(digits[0:17:2]) - sum(digits[1:17:2])) % 10
