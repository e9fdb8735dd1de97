"""UBL's schemas and the EN 16931 rules, as the factur-x package carries them."""

from decimal import Decimal
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from lxml import etree
from saxonche import PySaxonProcessor

FILES = Path(find_spec("facturx").origin).parent / "xsd_and_schematron" / "ubl-2.1"


@cache
def _schema(name):
    return etree.XMLSchema(file=str(FILES / "maindoc" / f"UBL-{name}-2.1.xsd"))


@cache
def _rules():
    saxon, rules = PySaxonProcessor(license=False), str(FILES / "EN16931-UBL-validation.xslt")
    return saxon, saxon.new_xslt30_processor().compile_stylesheet(stylesheet_file=rules)


def faults_in(xml):
    """Warnings count too, and so does a line that is not its quantity times its price."""
    root, (saxon, rules) = etree.fromstring(xml), _rules()
    schema = _schema(etree.QName(root).localname)
    if not schema.validate(root):
        return [each.message for each in schema.error_log]
    report = rules.transform_to_string(xdm_node=saxon.parse_xml(xml_text=xml.decode()))
    broken = etree.fromstring(report.encode()).iter("{*}failed-assert")
    lines = root.iter("{*}InvoiceLine", "{*}CreditNoteLine")
    return [each.get("id") for each in broken] + [
        f"line {text(line, 'ID')} does not multiply" for line in lines if not _multiplies(line)
    ]


def _multiplies(line):
    quantity = Decimal(text(line, "InvoicedQuantity") or text(line, "CreditedQuantity"))
    price, per = Decimal(text(line, "Price/PriceAmount")), text(line, "Price/BaseQuantity") or 1
    off = quantity * price / Decimal(per) - Decimal(text(line, "LineExtensionAmount"))
    return abs(off) <= Decimal("0.005")


def texts(element, path):
    """The path has no prefixes."""
    return [each.text for each in element.iterfind("{*}" + path.replace("/", "/{*}"))]


def text(element, path):
    return next(iter(texts(element, path)), None)
