"""The one XML parser. It resolves no entities, reads nothing else and nests 256 levels at most."""

import io
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import IO, Any

from django.conf import settings
from lxml import etree

from kestrel.core.refusals import Refusal
from kestrel.core.uploads import MB, FileTooLarge, Upload

Element = etree._Element


class BadXml(Refusal):
    pass


def is_xml(upload: Upload) -> bool:
    """Whether its first letter is "<", in any encoding that XML allows."""
    return upload.rewound().read(1024).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def parse_xml(upload: Upload) -> Element:
    """The root, with namespaces taken off every tag: they only tell a format's versions apart."""
    if upload.size > settings.KESTREL_MAX_XML_MB * MB:
        raise FileTooLarge(f"The XML document is larger than {settings.KESTREL_MAX_XML_MB} MB.")
    root: Element = _parsed(io.BytesIO(upload.rewound().read().lstrip()))
    if root.getroottree().docinfo.doctype:
        raise BadXml("The XML has a DOCTYPE. Remove it: Kestrel resolves no entities.")
    for element in root.iter():
        element.tag = str(element.tag).rpartition("}")[2]
    return root


def scan_xml(file: IO[bytes], visit: Callable[[str, Mapping[str, str]], None]) -> None:
    """Shows `visit` every opening tag with its attributes, and keeps nothing."""
    target = SimpleNamespace(start=visit, close=lambda: None)
    _parsed(file, target)


def text_at(element: Element, path: str) -> str:
    """The text at a path below the element, trimmed; empty when there is none."""
    return (element.findtext(path) or "").strip()


def _parsed(file: IO[bytes], target: Any = None) -> Any:
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        target=target,
    )
    try:
        while chunk := file.read(MB):
            parser.feed(chunk)
        return parser.close()
    except etree.XMLSyntaxError as error:
        raise BadXml(f"The file is not well-formed XML: {error.msg}.") from None
