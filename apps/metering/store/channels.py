"""A channel is one EAN in one direction. Gas has only an import channel."""

from enum import StrEnum


class Direction(StrEnum):
    IMPORT = "import"
    EXPORT = "export"


DIRECTIONS = tuple(Direction)  # every upload asks for these, and an enum is slow to give them


def channel_of(ean: str, direction: Direction) -> int:
    """A channel's id follows from its name, so an upload never has to look one up."""
    return int(ean) * 2 + DIRECTIONS.index(direction)


def channels_of(ean: str) -> list[int]:
    first = int(ean) * 2
    return [first, first + 1]


def ean_of(channel: int) -> str:
    return str(channel // 2).zfill(18)


def direction_of(channel: int) -> Direction:
    return DIRECTIONS[channel % 2]


def is_ean(text: str) -> bool:
    """Eighteen digits; the check digit may be wrong."""
    return len(text) == 18 and text.isascii() and text.isdigit()


def check_digit(ean: str) -> int:
    """GS1's, for 18 digits. Written out, since every upload asks it for each EAN."""
    digits = ean.encode()
    return (35 * ord("0") - 3 * sum(digits[0:17:2]) - sum(digits[1:17:2])) % 10
