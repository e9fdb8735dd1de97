"""Taking the compression out of a PDF, so that what it shares with another can be found."""

import re
import zlib

DEFLATED = re.compile(
    rb"(?P<number>\d+ 0 obj\n)<</Length \d+(?P<before>[^\n]*)/Filter/FlateDecode(?P<after>[^\n]*)"
    rb"\nstream\n(?P<stream>.*)\nendstream\nendobj\s*",
    re.DOTALL,
)
IMAGE = re.compile(rb"/Subtype/Image[^\n]*\nstream\n.{1,400}", re.DOTALL)
OFFSET = re.compile(rb"\d{10}(?= 00000 n)")


def inflated(pdf: bytes) -> bytes:
    """The same document, for a PDF as Typst writes it: with one cross-reference table."""
    body, _, end = pdf.rpartition(b"\nxref\n")
    table, _, _ = end.rpartition(b"startxref\n")
    starts = sorted(map(int, OFFSET.findall(table)))
    result, moved = bytearray(body[: starts[0]]), {}
    for start, stop in zip(starts, [*starts[1:], len(body)], strict=True):
        moved[start] = len(result)
        result += _inflated_object(body[start:stop])
    table = OFFSET.sub(lambda offset: b"%010d" % moved[int(offset[0])], table)
    return b"%b\nxref\n%bstartxref\n%d\n%%%%EOF" % (bytes(result), table, len(result) + 1)


def images_in(pdf: bytes) -> set[bytes]:
    """Enough of each to tell it from another."""
    return {found[0] for found in IMAGE.finditer(pdf)}


def _inflated_object(source: bytes) -> bytes:
    """An image stays as it is: it is large, and the same on every invoice."""
    found = DEFLATED.fullmatch(source)
    if not found or b"/Subtype/Image" in (entries := found["before"] + found["after"]):
        return source
    stream = zlib.decompress(found["stream"])
    head = b"%b<</Length %d%b" % (found["number"], len(stream), entries)
    return b"%b\nstream\n%b\nendstream\nendobj\n" % (head, stream)
