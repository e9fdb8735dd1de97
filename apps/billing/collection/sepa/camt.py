"""Reads camt.053 bank statements, versions 02 and 08. Money that comes in is positive.

Real banks break the schema, so it is not checked; only what is used must be readable.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload
from kestrel.core.xml import Element, is_xml, parse_xml, text_at

SIGNS = {"CRDT": 1, "DBIT": -1}
AMOUNT = re.compile(r"\+?(\d{1,11}(\.\d{0,2}0*)?|\.\d{1,2}0*)", re.ASCII)
LONGEST_ID = 100
YEARS = range(2000, 2100)


class BadStatement(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Transaction:
    amount: Decimal
    is_return: bool = False
    return_code: str = ""
    end_to_end_id: str = ""
    batch_id: str = ""
    name: str = ""
    iban: str = ""
    text: str = ""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Its transactions add up to its amount. `key` is the same in every statement that has it."""

    key: str
    booked_on: date
    amount: Decimal
    transactions: list[Transaction]


@dataclass(frozen=True, kw_only=True)
class Balance:
    amount: Decimal
    currency: str
    on: date


@dataclass(frozen=True, kw_only=True)
class Statement:
    reference: str
    account: str
    opening: Balance | None
    closing: Balance | None
    entries: list[Entry]


def read_statements(upload: Upload) -> list[Statement]:
    if not is_xml(upload):
        raise BadStatement(
            "This is no XML file. Download the statement as camt.053, not as MT940, CSV or PDF,"
            " and unpack it if the bank gives a zip file."
        )
    root = parse_xml(upload)
    if statements := [_statement(each) for each in root.iterfind(".//BkToCstmrStmt/Stmt")]:
        return statements
    found = "/".join(str(element.tag) for element in [root, *root[:1]])
    raise BadStatement(f"This is no camt.053 statement: it holds {found}, not BkToCstmrStmt/Stmt.")


def _statement(node: Element) -> Statement:
    account = _iban(_first(node, "Acct/Id/IBAN", "Acct/Id/Othr/Id"))
    if not 0 < len(account) <= LONGEST_ID:
        raise BadStatement(f"Line {node.sourceline}: the statement names no account number.")
    balances = {text_at(each, "Tp/CdOrPrtry/Cd"): each for each in node.iterfind("Bal")}
    seen: Counter[str] = Counter()
    entries = []
    for each in node.iterfind("Ntry"):
        if _first(each, "Sts/Cd", "Sts") not in ("PDNG", "INFO", "FUTR"):
            entry = _entry(each, account)
            # Two payments can be alike in everything, the bank's reference included.
            seen[entry.key] += 1
            entries.append(replace(entry, key=f"{entry.key}-{seen[entry.key]}"))
    return Statement(
        reference=_first(node, "Id")[:LONGEST_ID],
        account=account,
        opening=_balance(balances.get("OPBD", balances.get("PRCD"))),
        closing=_balance(balances.get("CLBD")),
        entries=entries,
    )


def _balance(node: Element | None) -> Balance | None:
    if node is None:
        return None
    amount, currency = _money(node, "Amt")
    return Balance(amount=amount * _sign(node), currency=currency, on=_day(node, "Dt"))


def _entry(node: Element, account: str) -> Entry:
    size, currency = _money(node, "Amt")
    if currency != "EUR":
        raise BadStatement(f"Line {node.sourceline}: the entry is in {currency}, not in euros.")
    # The indicator tells which way the money went. A reversal does not turn it round again.
    amount, booked_on = size * _sign(node), _day(node, "BookgDt", "ValDt")
    transactions = _transactions(node, amount)
    # A low NtryRef is only a place in this statement, and differs in one that overlaps it.
    reference = text_at(node, "AcctSvcrRef") or re.sub(r"^\d{1,4}$", "", text_at(node, "NtryRef"))
    # One export may give a batch with its details and another without, so those do not count.
    first, is_batch = transactions[0], node.find("NtryDtls/Btch") is not None
    content = [] if is_batch else [first.end_to_end_id, first.iban, first.text.replace(" ", "")]
    facts = [account, booked_on, amount, reference or first.batch_id, *content]
    key = hashlib.sha256("\n".join(map(str, facts)).encode()).hexdigest()[:32]
    return Entry(key=key, booked_on=booked_on, amount=amount, transactions=transactions)


def _transactions(node: Element, amount: Decimal) -> list[Transaction]:
    whole = Transaction(
        amount=amount,
        is_return=text_at(node, "RvslInd") in ("true", "1")
        or text_at(node, "BkTxCd/Domn/Fmly/SubFmlyCd") in ("UPDD", "RRTN"),
        batch_id=_first(node, ".//PmtInfId", "NtryDtls/Btch/MsgId", ".//Refs/MsgId"),
        text=_first(node, "AddtlNtryInf"),
    )
    details = node.findall("NtryDtls/TxDtls")
    amounts = [_detail_amount(each, _sign(node)) for each in details]
    if len(details) == 1 and not amounts[0]:
        alone = text_at(node, "NtryDtls/Btch/NbOfTxs") in ("", "1")
        return [_detail(details[0], whole) if alone else whole]
    if not details or not all(amounts):
        return [whole]
    parts = [
        _detail(each, replace(whole, amount=part))
        for each, part in zip(details, amounts, strict=True)
    ]
    if rest := amount - sum(amounts):
        text = f"The rest of an entry of {amount}, which its details do not explain"
        parts.append(Transaction(amount=rest, batch_id=whole.batch_id, text=text))
    return parts


def _detail_amount(node: Element, entry_sign: int) -> Decimal:
    """Zero when it states none in euros."""
    for path in ("Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/InstdAmt/Amt"):
        if node.find(f"{path}[@Ccy='EUR']") is not None:
            return _money(node, path)[0] * SIGNS.get(text_at(node, "CdtDbtInd"), entry_sign)
    return Decimal(0)


def _detail(node: Element, whole: Transaction) -> Transaction:
    # Banks differ on whether the parties of a return keep their first roles.
    sides = ["Dbtr", "Cdtr"] if whole.amount > 0 else ["Cdtr", "Dbtr"]
    own = _iban(_first(node, "../../../Acct/Id/IBAN"))
    ibans = {side: _iban(text_at(node, f"RltdPties/{side}Acct/Id/IBAN")) for side in sides}
    side = next((side for side in sides if ibans[side] not in ("", own)), sides[0])
    texts = [*node.iterfind("RmtInf/Ustrd"), *node.iterfind("RmtInf/Strd/CdtrRefInf/Ref")]
    text = _one_line(" ".join(each.text or "" for each in texts))
    return Transaction(
        amount=whole.amount,
        is_return=whole.is_return or node.find("RtrInf") is not None,
        return_code=_first(node, "RtrInf/Rsn/Cd", "RtrInf/Rsn/Prtry"),
        end_to_end_id=_first(node, "Refs/EndToEndId").replace("NOTPROVIDED", ""),
        batch_id=_first(node, "Refs/PmtInfId") or whole.batch_id,
        name=_first(node, f"RltdPties/{side}/Nm", f"RltdPties/{side}/Pty/Nm"),
        iban="" if ibans[side] == own else ibans[side],
        text=text or _first(node, "AddtlTxInf") or whole.text,
    )


def _first(node: Element, *paths: str) -> str:
    """The first of these that has text, on one line."""
    return _one_line(next(filter(None, (text_at(node, path) for path in paths)), ""))


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _iban(text: str) -> str:
    return text.replace(" ", "").upper()


def _money(node: Element, path: str) -> tuple[Decimal, str]:
    text = text_at(node, path)
    if not AMOUNT.fullmatch(text):
        raise BadStatement(f"Line {node.sourceline}: {text[:40]!r} is no amount such as 12.34.")
    return Decimal(text).quantize(Decimal("0.01")), node.findall(path)[0].get("Ccy", "EUR")


def _sign(node: Element) -> int:
    if sign := SIGNS.get(text_at(node, "CdtDbtInd")):
        return sign
    raise BadStatement(f"Line {node.sourceline}: CdtDbtInd must be CRDT or DBIT.")


def _day(node: Element, *tags: str) -> date:
    """The day as the bank writes it, whatever time and zone follow."""
    text = _first(node, *(f"{tag}/{form}" for tag in tags for form in ("Dt", "DtTm")))
    try:
        day = date.fromisoformat(text[:10])
    except ValueError:
        day = date.min
    if day.year not in YEARS:
        raise BadStatement(f"Line {node.sourceline}: {text[:40]!r} is no date such as 2026-10-06.")
    return day
