"""Reads camt.053 statements and camt.054 notifications. Money that comes in is positive.

Real banks break the schema, so it is not checked; only what is used must be readable.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property

from kestrel.core.refusals import Refusal
from kestrel.core.xml import Element, text_at

PATHS = [".//BkToCstmrStmt/Stmt", ".//BkToCstmrDbtCdtNtfctn/Ntfctn"]
SIGNS = {"CRDT": 1, "DBIT": -1}
AMOUNT = re.compile(r"\+?(0*\d{1,11}(\.\d{0,2}0*)?|\.\d{1,2}0*)", re.ASCII)
LONGEST_ID = 100
YEARS = range(2000, 2100)


class BadStatement(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Transaction:
    """`is_rest` marks what is left of an entry after its details."""

    amount: Decimal
    is_rest: bool = False
    is_return: bool = False
    return_code: str = ""
    end_to_end_id: str = ""
    batch_id: str = ""
    name: str = ""
    iban: str = ""
    text: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """Its transactions add up to its amount. Two entries can be alike in everything.

    `notification_id` names the camt.054 that it came in, or that is said to have its details.
    """

    booked_on: date
    amount: Decimal
    transactions: list[Transaction]
    reference: str
    entry_reference: str
    notification_id: str
    from_notification: bool
    has_details: bool

    @cached_property
    def end_to_end_ids(self) -> set[str]:
        return {each.end_to_end_id for each in self.transactions} - {""}

    @cached_property
    def ibans(self) -> set[str]:
        return {each.iban for each in self.transactions} - {""}

    @cached_property
    def batch_ids(self) -> set[str]:
        return {each.batch_id for each in self.transactions} - {""}

    @property
    def may_be_a_batch(self) -> bool:
        return len(self.transactions) > 1 or not (self.end_to_end_ids or self.ibans)

    @cached_property
    def is_partly_told(self) -> bool:
        """Whether some of it is one lump, beside transactions that name their party."""
        named = {bool(t.end_to_end_id or t.iban) for t in self.transactions if not t.is_rest}
        return len(named) > 1

    @cached_property
    def text(self) -> str:
        """Its first transaction's, without spaces: exports break their lines anywhere."""
        return self.transactions[0].text.replace(" ", "")


@dataclass(frozen=True, kw_only=True)
class Balance:
    amount: Decimal
    currency: str
    on: date


@dataclass(frozen=True, kw_only=True)
class Statement:
    reference: str
    account: str
    is_notification: bool
    opening: Balance | None
    closing: Balance | None
    entries: list[Entry]


def statements_in(root: Element) -> list[Statement]:
    """Empty for any other kind of document."""
    return [_statement(each) for path in PATHS for each in root.iterfind(path)]


def _statement(node: Element) -> Statement:
    account = _iban(_first(node, "Acct/Id/IBAN", "Acct/Id/Othr/Id"))
    if not 0 < len(account) <= LONGEST_ID:
        raise BadStatement(f"Line {node.sourceline}: the statement names no account number.")
    balances = {text_at(each, "Tp/CdOrPrtry/Cd"): each for each in node.iterfind("Bal")}
    is_notification = node.tag == "Ntfctn"
    message_id = _first(node, "../GrpHdr/MsgId") if is_notification else ""
    return Statement(
        reference=_first(node, "Id")[:LONGEST_ID],
        account=account,
        is_notification=is_notification,
        opening=_balance(balances.get("OPBD", balances.get("PRCD"))),
        closing=_balance(balances.get("CLBD")),
        entries=[
            _entry(each, account, message_id, from_notification=is_notification)
            for each in node.iterfind("Ntry")
            if _first(each, "Sts/Cd", "Sts") not in ("PDNG", "INFO", "FUTR")
        ],
    )


def _balance(node: Element | None) -> Balance | None:
    if node is None:
        return None
    amount, currency = _money(node, "Amt")
    return Balance(amount=amount * _sign(node), currency=currency, on=_day(node, "Dt"))


def _entry(node: Element, account: str, message_id: str, *, from_notification: bool) -> Entry:
    size, currency = _money(node, "Amt")
    if currency != "EUR":
        raise BadStatement(f"Line {node.sourceline}: the entry is in {currency}, not in euros.")
    # The indicator tells which way the money went. A reversal does not turn it round again.
    amount = size * _sign(node)
    return Entry(
        booked_on=_day(node, "BookgDt", "ValDt"),
        amount=amount,
        transactions=_transactions(node, amount, account),
        reference=text_at(node, "AcctSvcrRef"),
        # A low NtryRef is only a place in this statement, and differs in one that overlaps it.
        entry_reference=re.sub(r"^\d{1,4}$", "", text_at(node, "NtryRef")),
        notification_id=message_id or _first(node, "AddtlInfInd/MsgId"),
        from_notification=from_notification,
        has_details=node.find("NtryDtls/TxDtls") is not None,
    )


def _transactions(node: Element, amount: Decimal, own: str) -> list[Transaction]:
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
        return [_detail(details[0], whole, own) if alone else whole]
    if not details or not all(amounts):
        return [whole]
    parts = [
        _detail(each, replace(whole, amount=part), own)
        for each, part in zip(details, amounts, strict=True)
    ]
    if rest := amount - sum(amounts):
        text = f"The rest of an entry of {amount}, which its details do not explain"
        parts.append(Transaction(amount=rest, is_rest=True, batch_id=whole.batch_id, text=text))
    return parts


def _detail_amount(node: Element, entry_sign: int) -> Decimal:
    """Zero when it states none in euros."""
    for path in ("Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/InstdAmt/Amt"):
        if node.find(f"{path}[@Ccy='EUR']") is not None:
            return _money(node, path)[0] * SIGNS.get(text_at(node, "CdtDbtInd"), entry_sign)
    return Decimal(0)


def _detail(node: Element, whole: Transaction, own: str) -> Transaction:
    # Banks differ on whether the parties of a return keep their first roles.
    sides = ["Dbtr", "Cdtr"] if whole.amount > 0 else ["Cdtr", "Dbtr"]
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
