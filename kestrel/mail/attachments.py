"""Attachments are made when they are needed, so a mail stores a line for each: `kind:key`.

Mail that is only kept then costs no rendering, and sent mail no storage.
"""

from collections.abc import Callable, Iterable
from io import BytesIO
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile


class Attachment(NamedTuple):
    filename: str
    content: bytes
    content_type: str


Maker = Callable[[str], Attachment]

_makers: dict[str, Maker] = {}


def makes_attachment(kind: str) -> Callable[[Maker], Maker]:
    """The function gets the key, and must make the same file from it every time."""
    return lambda maker: _makers.setdefault(kind, maker)


def make_attachment(reference: str) -> Attachment:
    kind, _, key = reference.partition(":")
    return _makers[kind](key)


def make_attachments(references: str) -> list[Attachment]:
    return [make_attachment(each) for each in references.splitlines()]


def zipped(filename: str, files: Iterable[Attachment]) -> Attachment:
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for each in files:
            archive.writestr(each.filename, each.content)
    return Attachment(filename, packed.getvalue(), "application/zip")
