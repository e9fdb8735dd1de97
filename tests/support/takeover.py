"""A small customer book: one solar household, taken over on 1 October 2026."""

from tests.support.contracts import EAN, IBAN
from tests.support.files import as_form_file, lines

CONTRACTS = "contract,customer,ean,product,from"
YEAR = "invoicing,instalment,taken_over_on,settled_until,instalments_invoiced"

BOOK = {
    "customers": [
        "customer,name,email,iban,mandate_reference,mandate_signed_on,mandate_last_used_on",
        f"C-1,Zoë Sample,z@example.com,{IBAN},OLD-7,2023-12-20,2026-09-15",
    ],
    "connections": [
        "ean,commodity,street,number,postcode,city,capacity,grid_fee_per_day",
        f"{EAN},electricity,Kerkstraat,12,1011 AB,Amsterdam,3x25A,1.00",
    ],
    "contracts": [
        f"{CONTRACTS},{YEAR}",
        f"CT-1,C-1,{EAN},single,2024-01-01,yearly,80.00,2026-10-01,2026-01-01,720.00",
    ],
    "registers": [
        "ean,meter,read_at,import,export",
        f"{EAN},M-1,2026-01-01,10000,6000",
        f"{EAN},M-1,2026-10-01,12000,8600",
    ],
    "items": ["customer,reference,amount,due_on", "C-1,OLD-2026-09,80.00,2026-09-15"],
}


def form_files(tables):
    return [as_form_file(lines(*rows), f"{name}.csv") for name, rows in tables.items()]


def take_over(api, tables, *, query="", expect=200):
    answer = api.client.post(f"/api/v1/takeovers{query}", {"file": form_files(tables)})
    assert answer.status_code == expect, answer.json()
    return answer.json()
