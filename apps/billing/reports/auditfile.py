"""The ledger as an XML Auditfile Financieel (XAF) 4.0, which accountants and the tax office read.

It is written as text, an entry at a time. All that people have typed goes through `_text`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from hashlib import sha256
from importlib.metadata import version

from django.http import StreamingHttpResponse

from apps.billing import queries as billing
from apps.billing.ledger.models import BALANCE_SHEET, Account, Kind, Role
from apps.billing.models import Supplier
from apps.billing.reports.books import ZERO
from apps.billing.reports.snapshot import Debtor, Entry, Posting, Snapshot
from apps.billing.reports.tables import check_length
from kestrel.core.downloads import streamed_download
from kestrel.core.money import cents
from kestrel.core.periods import Period
from kestrel.core.refusals import Conflict
from kestrel.core.xml import escaped

NAMESPACE = (
    "http://www.odb.belastingdienst.nl/Belastingdienst/BCPP/1.1/structures/XmlauditfileXAF_4.0"
)
LONGEST_ID = 35

SALES = [Kind.INVOICE, Kind.CREDIT_NOTE]
BANK = [Kind.BANK, Kind.PAYMENT, Kind.RETURN, Kind.REFUND]
# By the format's letter for their type.
JOURNALS = {
    "S": ("Sales", SALES),
    "B": ("Bank", BANK),
    "M": ("Memorial", [kind for kind in Kind if kind not in SALES + BANK]),
}
LABELS = dict(Kind.choices)


class SupplierUnknown(Conflict):
    pass


def download(period: Period, *, today: date) -> StreamingHttpResponse:
    check_length(period)
    if not (supplier := billing.supplier()):
        raise SupplierUnknown("An audit file names the supplier. Fill in its details first.")
    file = AuditFile(supplier, list(Account.objects.all()), Snapshot.take(period))
    name = f"auditfile-{period.start}-{period.last_day}.xaf"
    return streamed_download(name, file.pieces(today), "application/xml; charset=utf-8")


class AuditFile:
    def __init__(self, supplier: Supplier, accounts: Sequence[Account], ledger: Snapshot) -> None:
        self.supplier, self.accounts, self.ledger = supplier, accounts, ledger
        self.period = ledger.period
        self.account_ids = {each.role: _text("accID", each.code) for each in accounts}

    def pieces(self, today: date) -> Iterator[str]:
        yield f'<?xml version="1.0" encoding="UTF-8"?>\n<auditfile xmlns="{NAMESPACE}">\n'
        yield f"{self._header(today)}<company>\n{self._supplier()}<customersSuppliers>\n"
        yield from map(_customer, self.ledger.debtors())
        yield "</customersSuppliers>\n"
        yield self._accounts() + self._vat_codes() + self._periods() + self._opening_balance()
        during = self.ledger.during
        yield "<transactions>\n" + _totals(
            sum(each.postings for each in during),
            sum((each.debit for each in during), ZERO),
            sum((each.credit for each in during), ZERO),
        )
        for letter, (name, kinds) in JOURNALS.items():
            yield f"<journal>{_plain(jrnID=name.upper(), desc=name, jrnTp=letter)}\n"
            yield from map(self._transaction, self.ledger.entries(kinds))
            yield "</journal>\n"
        yield "</transactions>\n</company>\n</auditfile>\n"

    def _header(self, today: date) -> str:
        first, last = self.period.start, self.period.last_day
        fields = _plain(
            fiscalYear="-".join(map(str, sorted({first.year, last.year}))),
            startDate=first,
            endDate=last,
            curCode="EUR",
            dateCreated=today,
            softwareDesc="Kestrel",
        )
        return _group("header", fields, _text("softwareVersion", version("kestrel"), 20))

    def _supplier(self) -> str:
        return (
            _text("Commercenr", self.supplier.chamber_of_commerce, 100)
            + _text("companyName", self.supplier.name, 255)
            + _plain(taxRegistrationCountry="NL", taxRegIdent=escaped(self.supplier.vat_id[:30]))
            + _address(self.supplier)
        )

    def _accounts(self) -> str:
        """Roles that share a code are one account, with the name and type of the first."""
        by_id = {self.account_ids[each.role]: each for each in reversed(self.accounts)}
        accounts = [
            _group(
                "ledgerAccount",
                account_id,
                _text("accDesc", each.name, 255),
                _plain(accTp="B" if each.role in BALANCE_SHEET else "P"),
            )
            for account_id, each in reversed(by_id.items())
        ]
        return _group("generalLedger", *accounts)

    def _vat_codes(self) -> str:
        rates = {each.vat_rate for each in self.ledger.during if each.vat_rate is not None}
        [account] = [each.code for each in self.accounts if each.role == Role.VAT]
        codes = [
            _group(
                "vatCode",
                _plain(vatID=percent, vatDesc=f"VAT at {percent}%"),
                _text("vatToPayAccID", account),
            )
            for percent in map(_percent, sorted(rates))
        ]
        return _group("vatCodes", *codes)

    def _periods(self) -> str:
        periods = [
            _plain(
                periodNumber=self._period_number(month.start),
                startDatePeriod=month.start,
                endDatePeriod=month.last_day,
            )
            for month in self.period.months()
        ]
        return _group("periods", *(_group("period", each) for each in periods))

    def _period_number(self, day: date) -> int:
        return 12 * (day.year - self.period.start.year) + day.month

    def _opening_balance(self) -> str:
        by_id: dict[str, Decimal] = defaultdict(Decimal)
        for each in self.ledger.before:
            by_id[self.account_ids[each.role]] += each.debit - each.credit
        balances = [(account_id, amount) for account_id, amount in sorted(by_id.items()) if amount]
        lines = [
            _group("obLine", _plain(nr=number), account_id, _sided("amnt", "amntTp", amount))
            for number, (account_id, amount) in enumerate(balances, 1)
        ]
        debit = sum((amount for _, amount in balances if amount > 0), ZERO)
        credit = sum((-amount for _, amount in balances if amount < 0), ZERO)
        return _group("openingBalance", _totals(len(lines), debit, credit), *lines)

    def _transaction(self, entry: Entry) -> str:
        title = f"{LABELS[entry.kind]} {entry.reference}".strip()
        document = _text("docRef", entry.reference.strip() or str(entry.id), 255)
        document += f"<effDate>{entry.dated_on}</effDate>"
        customer = _text("custSupID", _customer_id(entry.customer_id or ""))
        invoice = _text("invRef", entry.reference, 255) if customer else ""
        vat = _vat_per_line(entry.postings)
        lines = [
            f"<trLine><nr>{place + 1}</nr>{self.account_ids[each.role]}{document}"
            f"{_detail(each.detail)}{_sided('amnt', 'amntTp', each.amount)}"
            f"{customer + invoice if each.role == Role.RECEIVABLES else ''}"
            f"{vat.get(place, '')}</trLine>\n"
            for place, each in enumerate(entry.postings)
        ]
        return (
            f"<transaction><nr>{entry.id}</nr>"
            f"{_text('desc', f'{title}: {entry.description}' if entry.description else title)}"
            f"<periodNumber>{self._period_number(entry.booked_on)}</periodNumber>"
            f"<trDt>{entry.booked_on}</trDt>\n{''.join(lines)}</transaction>\n"
        )


def _vat_per_line(postings: Sequence[Posting]) -> Mapping[int, str]:
    """By its place. VAT was rounded per rate, so the largest line takes the cents that differ."""
    booked: dict[Decimal, Decimal] = defaultdict(Decimal)
    shares: dict[Decimal, dict[int, Decimal]] = defaultdict(dict)
    for place, each in enumerate(postings):
        if each.vat_rate is not None:
            if each.role == Role.VAT:
                booked[each.vat_rate] += each.amount
            else:
                shares[each.vat_rate][place] = cents(each.amount * each.vat_rate)
    found = {}
    for rate, own in shares.items():
        largest = max(own, key=lambda place: abs(postings[place].amount))
        own[largest] += booked[rate] - sum(own.values())
        code = _plain(vatID=_percent(rate), vatPerc=_percent(rate))
        for place, amount in own.items():
            found[place] = f"<vat>{code}{_sided('vatAmnt', 'vatAmntTp', amount)}</vat>"
    return found


def _customer(debtor: Debtor) -> str:
    return _group(
        "customerSupplier",
        _text("custSupID", _customer_id(debtor.id)),
        _text("custSupName", debtor.name, 50),
        _text("commerceNr", debtor.chamber_of_commerce, 100),
        _text("taxRegIdent", debtor.vat_id, 30),
        _plain(custSupTp="C"),
        _sided("opBalDesc", "opBalTp", debtor.opening),
        _sided("clBalDesc", "clBalTp", debtor.closing),
        _address(debtor),
    )


def _customer_id(own: str) -> str:
    """One that is too long keeps its start, and ends in a digest that tells it from others."""
    if len(own) <= LONGEST_ID:
        return own
    return f"{own[: LONGEST_ID - 17]}~{sha256(own.encode()).hexdigest()[:16]}"


def _address(of: Supplier | Debtor) -> str:
    fields = (
        _text("streetname", of.street, 100)
        + _text("number", of.number, 15)
        + _text("city", of.city, 50)
        + _text("postalCode", of.postcode, 10)
    )
    return fields and f"<streetAddress>{fields}</streetAddress>"


def _totals(count: int, debit: Decimal, credit: Decimal) -> str:
    return _plain(linesCount=count, totalDebit=f"{debit:.2f}", totalCredit=f"{credit:.2f}") + "\n"


def _percent(rate: Decimal) -> str:
    return f"{(rate * 100).normalize():f}"


def _sided(tag: str, side_tag: str, amount: Decimal) -> str:
    return f"<{tag}>{abs(amount):.2f}</{tag}><{side_tag}>{'C' if amount < 0 else 'D'}</{side_tag}>"


@lru_cache(maxsize=1024)
def _detail(text: str) -> str:
    return _text("desc", text)


def _text(tag: str, text: str, longest: int = 9999) -> str:
    """Cut to the length that the format allows, and left out when it is empty."""
    return text and f"<{tag}>{escaped(text[:longest])}</{tag}>"


def _plain(**values: object) -> str:
    """For numbers, dates and the format's own words."""
    return "".join([f"<{tag}>{value}</{tag}>" for tag, value in values.items()])


def _group(tag: str, *content: str) -> str:
    return f"<{tag}>{''.join(content)}</{tag}>\n"
