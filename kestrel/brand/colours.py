"""Colours as `#rrggbb`, and whether one can be read on another (WCAG 2.2, level AA)."""

import re

WHITE, BLACK = "#ffffff", "#000000"
READABLE = 4.5


def written(text: str) -> str | None:
    """From `#0A7` or `00aa77`. None for what is no colour."""
    if not (found := re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", text.strip().lower())):
        return None
    return "#" + "".join(digit * (6 // len(found[1])) for digit in found[1])


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted([_luminance(one), _luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


def mixed(colour: str, other: str, share: float) -> str:
    """With `share` of the other."""
    pairs = zip(_channels(colour), _channels(other), strict=True)
    return "#" + bytes(round(own + (theirs - own) * share) for own, theirs in pairs).hex()


def readable(colour: str, *, on: str) -> str:
    """The nearest shade or tint that can be read. Black or white always can."""
    end = max(WHITE, BLACK, key=lambda each: contrast(each, on))
    steps = (mixed(colour, end, step / 50) for step in range(51))
    return next(each for each in steps if contrast(each, on) >= READABLE)


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def _luminance(colour: str) -> float:
    shares = [each / 255 for each in _channels(colour)]
    red, green, blue = (x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
