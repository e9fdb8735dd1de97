"""What a bank hands out: statements, notifications and status reports, alone or in a zip."""

from dataclasses import dataclass, field

from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload
from kestrel.core.xml import is_xml, parse_xml
from kestrel.core.zips import files_in

from . import camt, status

FORMATS = "camt.053, camt.054 or pain.002"


@dataclass
class BankFile:
    """`skipped` names what else a zip holds, such as the same statements as PDF."""

    statements: list[camt.Statement] = field(default_factory=list)
    reports: list[status.StatusReport] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def read_bank_file(upload: Upload) -> BankFile:
    found = BankFile()
    for file in files_in(upload):
        try:
            _read(file, found)
        except Refusal as refusal:
            if file is not upload:
                refusal.args = (f"{file.name} in the zip: {refusal}",)
            raise
    if not found.statements and not found.reports:
        raise camt.BadStatement(
            f"This is no XML file, and no zip of them. Download it as {FORMATS},"
            " not as MT940, CSV or PDF."
        )
    return found


def _read(file: Upload, found: BankFile) -> None:
    if not is_xml(file):
        found.skipped.append(file.name)
        return
    root = parse_xml(file)
    statements, reports = camt.statements_in(root), status.reports_in(root)
    if not statements and not reports:
        holds = "/".join(str(element.tag) for element in [root, *root[:1]])
        raise camt.BadStatement(f"This is no {FORMATS}: it holds {holds}.")
    found.statements += statements
    found.reports += reports
