"""Text within SEPA's character set. A bank refuses a whole file over one other character."""

import hashlib
import re
from collections.abc import Iterable

from text_unidecode import unidecode

OUTSIDE_THE_SET = re.compile(r"[^A-Za-z0-9/?:().,'+ -]")
LONGEST_ID = 35
LONGEST_TEXT = 140


def sepa_text(text: str, *, longest: int) -> str:
    """Never empty, since no element may be."""
    plain = OUTSIDE_THE_SET.sub(" ", unidecode(text).replace("&", "+"))
    return " ".join(plain.split())[:longest].rstrip() or "NOTPROVIDED"


def sepa_id(text: str) -> str:
    """A valid id stays as it is. Any other ends in a digest, so that two never become one."""
    misplaced_slash = "//" in f"/{text}/"
    if len(text) <= LONGEST_ID and not OUTSIDE_THE_SET.search(text) and not misplaced_slash:
        return text
    digest = hashlib.sha256(text.encode()).hexdigest()[:8].upper()
    return f"{re.sub('[^A-Za-z0-9]', '-', text)[: LONGEST_ID - 9]}-{digest}"


def listed(references: Iterable[str], *, longest: int = LONGEST_TEXT) -> str:
    """As many as fit, and none by half: that could be another invoice's number."""
    first, *others = dict.fromkeys(references)
    for each in others:
        if len(first) + len(f", {each}") > longest:
            break
        first += f", {each}"
    return first
