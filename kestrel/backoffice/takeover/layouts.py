"""The tables of a customer book. Each is a CSV file, or a sheet of a workbook."""

from apps.billing.fuel_mix.models import SOURCES
from apps.contracts.models import Customer
from kestrel.core.tables import Layout, headed

ADDRESS = ["street", "number|house number", "postcode|postal code", "city"]

# The column in which a left-out row says what is wrong with it.
PROBLEM = "problem"

# The columns of the book and its readings that are not text: numbers with their unit, and times.
NUMBERS = {
    **dict.fromkeys(["grid_fee_per_day", "instalment", "instalments_invoiced"], "EUR"),
    **dict.fromkeys(["amount", "expected"], "EUR"),
    **dict.fromkeys(["correction_factor", "expected_yearly_use", "expected_yearly_export"], ""),
    **dict.fromkeys(["instalments_count", "multiplier", "digits", "value", "vat_rate"], ""),
    "debit_day": "",
    **dict.fromkeys(["import_normal", "import_off_peak", "import_total", "kwh"], "kWh"),
    **dict.fromkeys(["export_normal", "export_off_peak", "export_total"], "kWh"),
    "m3": "m3",
    "price": "EUR",
    **dict.fromkeys(["share", "year", *SOURCES, "co2", "radioactive_waste"], ""),
}
DATES = [
    *["mandate_signed_on", "mandate_last_used_on", "from", "to", "fixed_until", "signed_on"],
    *["taken_over_on", "settled_until", "due_on", "issued_on", "ends_on", "invoicing_from"],
]
MOMENTS = ["read_at", "start"]

CUSTOMERS = Layout(
    name="customers",
    needs=headed("customer|id|customer id", "name"),
    may_have=headed(
        *["email", "kind", "language", "vat_id", *ADDRESS],
        *["iban", "mandate_reference", "mandate_signed_on", "mandate_last_used_on"],
        *["buyer_reference", "purchase_order"],
        *["bic", "debit_day", "mandate_original_reference"],
        *["mandate_original_creditor_id", "mandate_original_creditor_name"],
        *["phone", "other_phone", "chamber_of_commerce", *Customer.ADMINISTRATOR],
    ),
)

CONNECTIONS = Layout(
    name="connections",
    needs=headed("ean", "commodity", *ADDRESS),
    may_have=headed(
        *["status", "capacity", "off_peak_from", "residential", "grid_operator"],
        *["grid_fee_per_day", "correction_factor", "expected_yearly_use", "expected_yearly_export"],
    ),
    identifiers=["number"],
)

CONTRACTS = Layout(
    name="contracts",
    needs=headed("contract|id|contract id", "customer|customer id", "ean", "product", "from"),
    may_have=headed(
        *["to", "invoicing", "invoicing_from", "instalment", "fixed_until", "signed_on"],
        *["taken_over_on", "settled_until", "instalments_invoiced", "instalments_count"],
    ),
    identifiers=["contract", "customer", "product"],
)

EXTRAS = Layout(
    name="extras",
    needs=headed("contract|contract id", "text", "kind", "value", "from"),
    may_have=headed("to", "vat_rate", "role"),
    identifiers=["contract"],
)

OPEN_ITEMS = Layout(
    name="open items",
    needs=headed("customer|customer id", "reference", "amount", "due_on"),
    may_have=headed("issued_on"),
    identifiers=["customer", "reference"],
)

LOSSES = Layout(
    name="losses",
    needs=headed("ends_on"),
    needs_one_of=headed("contract|contract id", "ean"),
    may_have=headed("reason"),
)

SHARES = Layout(
    name="sharing groups",
    needs=headed("group", "group_name", "price", "ean", "share", "from"),
    may_have=headed("to"),
    identifiers=["group"],
)

FUEL_MIXES = Layout(
    name="fuel mixes",
    needs=headed("year"),
    needs_one_of=headed(*SOURCES),
    may_have=headed("product", "co2", "radioactive_waste"),
    identifiers=["product"],
)

CONTROL_TOTALS = Layout(name="control totals", needs=headed("control", "expected"))

LAYOUTS = [
    CONTRACTS,
    CONNECTIONS,
    CUSTOMERS,
    EXTRAS,
    OPEN_ITEMS,
    LOSSES,
    SHARES,
    FUEL_MIXES,
    CONTROL_TOTALS,
]
