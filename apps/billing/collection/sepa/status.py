"""Reads pain.002 status reports, for what the bank has rejected."""

from dataclasses import dataclass

from kestrel.core.refusals import Refusal
from kestrel.core.xml import Element, text_at

# "I have this one already", which leaves the first copy standing.
DUPLICATE = {"AM05", "DU01", "DU02", "DU03", "DU04", "DU05", "DUPL"}


class BadStatusReport(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Rejection:
    """Of one order, or of its whole file when it has no end-to-end id."""

    batch_id: str
    end_to_end_id: str = ""
    code: str


@dataclass(frozen=True, kw_only=True)
class StatusReport:
    batch_id: str
    rejections: list[Rejection]


def reports_in(root: Element) -> list[StatusReport]:
    """Empty for any other kind of document."""
    return [_report(each) for each in root.iterfind(".//CstmrPmtStsRpt")]


def _report(node: Element) -> StatusReport:
    group = node.find("OrgnlGrpInfAndSts")
    if group is None or not (message_id := text_at(group, "OrgnlMsgId")):
        raise BadStatusReport(f"Line {node.sourceline}: the report names no file (OrgnlMsgId).")
    orders, wholes = [], []
    for batch in node.iterfind("OrgnlPmtInfAndSts"):
        batch_id = text_at(batch, "OrgnlPmtInfId") or message_id
        for order in batch.iterfind("TxInfAndSts"):
            status = text_at(order, "TxSts") or text_at(batch, "PmtInfSts")
            if status == "RJCT":
                end_to_end_id = _end_to_end_id(order)
                orders.append(
                    Rejection(batch_id=batch_id, end_to_end_id=end_to_end_id, code=_code(order))
                )
        if text_at(batch, "PmtInfSts") == "RJCT":
            wholes.append(Rejection(batch_id=batch_id, code=_code(batch) or _code(group)))
    if text_at(group, "GrpSts") == "RJCT" and not wholes:
        wholes.append(Rejection(batch_id=message_id, code=_code(group)))
    # Single orders go first, so that each keeps its own reason.
    return StatusReport(batch_id=message_id, rejections=orders + wholes)


def _end_to_end_id(order: Element) -> str:
    if found := text_at(order, "OrgnlEndToEndId"):
        return found
    raise BadStatusReport(f"Line {order.sourceline}: the rejection has no OrgnlEndToEndId.")


def _code(node: Element) -> str:
    return (text_at(node, "StsRsnInf/Rsn/Cd") or text_at(node, "StsRsnInf/Rsn/Prtry"))[:35]
