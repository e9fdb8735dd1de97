"""The one XML parser. It resolves no entities, reads nothing else and nests 256 levels at most."""

from django.conf import settings
from lxml import etree

from kestrel.core.refusals import Refusal
from kestrel.core.uploads import MB, FileTooLarge, Upload

Element = etree._Element


class BadXml(Refusal):
    pass


def parse_xml(upload: Upload) -> Element:
    """The root, with namespaces taken off every tag: they only tell a format's versions apart."""
    if upload.size > settings.KESTREL_MAX_XML_MB * MB:
        raise FileTooLarge(f"The XML document is larger than {settings.KESTREL_MAX_XML_MB} MB.")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(upload.rewound().read().lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise BadXml(f"The file is not well-formed XML: {error.msg}.") from None
    if root.getroottree().docinfo.doctype:
        raise BadXml("The XML has a DOCTYPE. Remove it: Kestrel resolves no entities.")
    for element in root.iter():
        element.tag = str(element.tag).rpartition("}")[2]
    return root


def text_at(element: Element, path: str) -> str:
    """The text at a path below the element, trimmed; empty when there is none."""
    return (element.findtext(path) or "").strip()
