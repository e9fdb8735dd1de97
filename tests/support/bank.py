"""A bank: it reads Kestrel's files, and writes the camt.053 statements that answer them.

Its camt.054 and pain.002 are written from the ISO 20022 message definitions.
"""

from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from xml.sax.saxutils import escape

import pytest
from lxml import etree

from tests.support.billing import SUPPLIER, add_supplier

_references = count(1)


def _element(path, text):
    """Nothing, when there is no text."""
    tags = path.split("/") if text else []
    opening, closing = (f"<{tag}>" for tag in tags), (f"</{tag}>" for tag in reversed(tags))
    return f"{''.join(opening)}{escape(text)}{''.join(closing)}"


def _signed(amount):
    side = "DBIT" if amount < 0 else "CRDT"
    return f'<Amt Ccy="EUR">{abs(amount)}</Amt><CdtDbtInd>{side}</CdtDbtInd>'


def detail(amount, *, end_to_end_id="", iban="", text="", returned=""):
    side = "Cdtr" if Decimal(amount) < 0 else "Dbtr"
    return f"""<TxDtls>
        {_element("Refs/EndToEndId", end_to_end_id)}
        <AmtDtls><TxAmt><Amt Ccy="EUR">{abs(Decimal(amount))}</Amt></TxAmt></AmtDtls>
        {_element(f"RltdPties/{side}Acct/Id/IBAN", iban)}
        {_element("RmtInf/Ustrd", text)}
        {_element("RtrInf/Rsn/Cd", returned)}
    </TxDtls>"""


@dataclass(frozen=True)
class Entry:
    amount: Decimal
    on: str
    xml: str


def entry(amount, *, on="2026-10-20", batch="", details=None, reference=None, **only_detail):
    """A transaction by `detail`'s keywords, or a batch with a list of details, or with none."""
    details = [detail(amount, **only_detail)] if only_detail else details or []
    reference = f"BANK{next(_references):08}" if reference is None else reference
    xml = f"""<Ntry>
        {_signed(Decimal(amount))}
        {_element("RvslInd", "true" if only_detail.get("returned") else "")}
        <Sts>BOOK</Sts><BookgDt><Dt>{on}</Dt></BookgDt>
        {_element("AcctSvcrRef", reference)}<BkTxCd/>
        <NtryDtls>{_element("Btch/PmtInfId", batch)}{"".join(details)}</NtryDtls>
    </Ntry>"""
    return Entry(Decimal(amount), on, xml)


def statement(*entries, opening="1000.00", account=SUPPLIER["iban"]):
    days = sorted(each.on for each in entries)
    closing = Decimal(opening) + sum(each.amount for each in entries)
    balances = "".join(
        f"<Bal>{_element('Tp/CdOrPrtry/Cd', code)}{_signed(amount)}{_element('Dt/Dt', day)}</Bal>"
        for code, amount, day in [("OPBD", Decimal(opening), days[0]), ("CLBD", closing, days[-1])]
    )
    created = f"<CreDtTm>{days[-1]}T23:00:00</CreDtTm>"
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>
    <GrpHdr><MsgId>{days[-1]}</MsgId>{created}</GrpHdr>
    <Stmt>
        <Id>{days[-1]}</Id>{created}{_element("Acct/Id/IBAN", account)}
        {balances}{"".join(each.xml for each in entries)}
    </Stmt>
</BkToCstmrStmt></Document>"""


def notification(*entries, id="NOTE-1", version="02"):
    created = f"<CreDtTm>{entries[-1].on}T12:00:00</CreDtTm>"
    body = "".join(each.xml for each in entries)
    if version >= "08":
        body = body.replace("<Sts>BOOK", "<Sts><Cd>BOOK</Cd>")
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.054.001.{version}"><BkToCstmrDbtCdtNtfctn>
    <GrpHdr><MsgId>{id}</MsgId>{created}</GrpHdr>
    <Ntfctn><Id>{id}</Id>{created}{_element("Acct/Id/IBAN", SUPPLIER["iban"])}{body}</Ntfctn>
</BkToCstmrDbtCdtNtfctn></Document>"""


def status_report(file_id, *, file="", batch="", orders=None, version="03"):
    """A pain.002 that rejects the file or its batch with a code, or orders by a dict of codes."""

    def verdict(tag, code):
        return _element(tag, "RJCT" if code else "PART") + _element("StsRsnInf/Rsn/Cd", code)

    rejected = "".join(
        f"<TxInfAndSts>{_element('OrgnlEndToEndId', id)}{verdict('TxSts', code)}</TxInfAndSts>"
        for id, code in (orders or {}).items()
    )
    of_batch = f"""<OrgnlPmtInfAndSts>
        <OrgnlPmtInfId>{file_id}</OrgnlPmtInfId>{verdict("PmtInfSts", batch)}{rejected}
    </OrgnlPmtInfAndSts>"""
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.002.001.{version}"><CstmrPmtStsRpt>
    <GrpHdr><MsgId>STATUS-1</MsgId><CreDtTm>2026-10-19T12:00:00</CreDtTm></GrpHdr>
    <OrgnlGrpInfAndSts>
        <OrgnlMsgId>{file_id}</OrgnlMsgId><OrgnlMsgNmId>pain.008</OrgnlMsgNmId>
        {verdict("GrpSts", file)}
    </OrgnlGrpInfAndSts>
    {"" if file else of_batch}
</CstmrPmtStsRpt></Document>"""


@dataclass(frozen=True)
class Sent:
    """A file from Kestrel, as the bank reads it."""

    root: etree._Element

    def texts(self, path):
        steps = "/".join(f"{{*}}{tag}" for tag in path.split("/"))
        return [element.text for element in self.root.iterfind(f".//{steps}")]

    @property
    def id(self):
        return self.texts("PmtInfId")[0]

    @property
    def amounts(self):
        return self.texts("InstdAmt")

    @property
    def end_to_end_ids(self):
        return self.texts("EndToEndId")


class Bank:
    def __init__(self, api):
        self.api = api
        self.balance = Decimal("1000.00")

    def read(self, path):
        return Sent(etree.fromstring(self.api.get(path, expect=200).content))

    def collect(self, on="2026-10-20"):
        made = self.api.post("/collections", {"collectOn": on}, expect=201).json()
        return self.read(f"/collections/{made['id']}/pain008")

    def refund(self, *customers):
        made = self.api.post("/refunds", {"customers": customers}, expect=201).json()
        return self.read(f"/refunds/{made['id']}/pain001")

    def upload(self, xml, expect=200):
        return self.api.post("/bank-statements", xml, content_type="text/xml", expect=expect).json()

    def report(self, *entries):
        """Uploads the next statement, which opens where the one before closed."""
        xml = statement(*entries, opening=self.balance)
        self.balance += sum(each.amount for each in entries)
        return self.upload(xml)


@pytest.fixture
def bank(api):
    add_supplier(api)
    return Bank(api)
