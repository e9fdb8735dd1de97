"""The one XML parser. It resolves no entities, reads nothing else and nests 256 levels at most."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any
from xml.sax.saxutils import escape

from lxml import etree

from kestrel.core import limits
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload, count_in

Element = etree._Element

CHUNK = 2**16
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SAFELY: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}


class BadXml(Refusal):
    pass


def is_xml(upload: Upload) -> bool:
    """Whether its first letter is "<", in any encoding that XML allows."""
    return upload.rewound().read(1024).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def parse_xml(upload: Upload) -> Element:
    """The root, with namespaces taken off every tag: they only tell a format's versions apart."""
    limits.XML_BYTES.check(upload.size)
    tags, closing_tags, attributes = count_in(upload.rewound(), b"<", b"</", b"=")
    limits.XML_NODES.check(tags - closing_tags + attributes)
    root: Element = _parsed(io.BytesIO(upload.rewound().read().lstrip()))
    return _plain(root)


def stream_xml(upload: Upload, *names: str) -> Iterator[Element]:
    """Each element with one of these names, once it is complete, as `parse_xml` would have it.

    It is then emptied, and what came before it is dropped, so memory does not grow with the file.
    """
    parser = etree.XMLPullParser(tag=[f"{{*}}{name}" for name in names], **SAFELY)
    file, held = upload.reader(), 0
    chunk = file.read(CHUNK).lstrip()
    with _well_formed():
        while chunk:
            limits.XML_RECORD.check(held := held + len(chunk))
            parser.feed(chunk)
            if not (chunk := file.read(CHUNK)):
                parser.close()
            for _, element in parser.read_events():
                yield _plain(element)
                element.clear(keep_tail=True)
                held = 0
                for parent in islice(element.iterancestors(), 1):
                    del parent[: parent.index(element)]


def scan_xml(file: IO[bytes], target: object) -> None:
    """Calls the target's `start`, `data` and `close`, as lxml describes, and keeps nothing."""
    _parsed(file, target)


def text_at(element: Element, path: str) -> str:
    """The text at a path below the element, trimmed; empty when there is none."""
    return (element.findtext(path) or "").strip()


def escaped(text: str) -> str:
    """As an element's content. A character that XML cannot hold becomes a space."""
    return escape(NOT_IN_XML.sub(" ", text))


def _plain(top: Element) -> Element:
    if top.getroottree().docinfo.doctype:
        raise BadXml("The XML has a DOCTYPE. Remove it: Kestrel resolves no entities.")
    for element in top.iter():
        element.tag = str(element.tag).rpartition("}")[2]
    return top


def _parsed(file: IO[bytes], target: Any = None) -> Any:
    parser = etree.XMLParser(target=target, **SAFELY)
    with _well_formed():
        while chunk := file.read(limits.MB):
            parser.feed(chunk)
        return parser.close()


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:  # the limit is libxml2's own
            raise BadXml(str(limits.XML_DEPTH)) from None
        raise BadXml(f"The file is not well-formed XML: {error.msg}.") from None
