from datetime import date
from decimal import Decimal

from django.utils.translation import get_language, gettext

from apps.billing.documents import made_up
from apps.billing.documents.content import document
from apps.billing.documents.cover import Cover
from apps.billing.documents.drawing import COVER, INVOICE, LETTER
from apps.billing.documents.wording import InvoiceWording
from apps.billing.models import Kind
from apps.billing.models.wording import KINDS
from apps.billing.rating import kinds
from kestrel.core.notation import day
from kestrel.previews.declaring import document_sample, mail_sample
from kestrel.previews.made_up import (
    ADDRESS,
    CONTRACT,
    CUSTOMER,
    DAY,
    PAY,
    PRODUCT,
    SUPPLIER,
    worded,
)
from kestrel.previews.queries import sample_mail

YEARLY = made_up.settlement()
BUNDLE = Cover([YEARLY, made_up.settlement(978)])
STATED = {
    "number": YEARLY.number,
    "get_kind_display": KINDS[Kind.SETTLEMENT],
    "period": YEARLY.period,
    "issued_on": YEARLY.issued_on,
    "due_on": YEARLY.due_on,
    "total": YEARLY.total,
    "statement": {
        "address": YEARLY.statement.address,
        "ean": YEARLY.statement.ean,
        "product": YEARLY.statement.product,
        "supplier": SUPPLIER,
    },
}
NEW_PRICES = {
    "customer": {"is_household": True},
    "product": PRODUCT | {"name": "Stroom Variabel"},
    "on": DAY,
    "changes": [
        {
            "contract": CONTRACT,
            "starts_on": DAY,
            "product": {"commodity": "electricity", "rules": {"follows_market": False}},
            "extras": [
                {
                    "label": "Groen",
                    "bare": worded("€0.01 per kWh", "€ 0,01 per kWh"),
                    "gross": worded("€0.0121 per kWh", "€ 0,0121 per kWh"),
                }
            ],
            "ended_extras": [],
            "prices": [
                {
                    "label": of.label,
                    "window": "",
                    "is_per_day": daily,
                    "old": Decimal(old),
                    "new": Decimal(new),
                }
                for of, daily, old, new in [
                    (kinds.SUPPLY, False, "0.28630", "0.29840"),
                    (kinds.STANDING_CHARGE, True, "0.27830", "0.27830"),
                ]
            ],
            "year": {
                "use": {"imported": 2_900_000, "exported": 0},
                "old": Decimal("1140.00"),
                "new": Decimal("1175.09"),
                "difference": Decimal("35.09"),
                "by_others": Decimal(0),
            },
        }
    ],
}

mail_sample(
    "invoice",
    "With each invoice and credit note.",
    attaches="settlement.pdf",
    invoice=STATED,
    wording={"sentences": lambda: list(InvoiceWording(YEARLY).sentences())},
    payments=[],
    pay=PAY,
)
mail_sample(
    "invoices",
    "With a customer's invoices of one day, where those are bundled.",
    attaches="cover.pdf",
    cover={
        "invoices": [STATED, STATED],
        "leading": STATED,
        "total": BUNDLE.total,
        "payment": lambda: BUNDLE.payment,
    },
    attached=[STATED | {"number": each.number} for each in BUNDLE.invoices],
    payments=[],
    pay=PAY,
)
mail_sample("price_change", "Before a product's prices change.", **NEW_PRICES)
mail_sample(
    "rollover", "Before a fixed term gives way to another product.", contract=CONTRACT, **NEW_PRICES
)
mail_sample(
    "exit_fee",
    "When a customer leaves within a fixed term.",
    contract=CONTRACT,
    fee={
        "total": Decimal("43.56"),
        "line": {"starts_on": date(2026, 11, 1), "quantity": 1200, "price": Decimal("0.03")},
    },
)
mail_sample(
    "instalment_overruled",
    "When a settlement replaces the instalment that the customer chose.",
    chosen=Decimal(60),
    amount=Decimal(95),
    address=ADDRESS,
)


def _letter() -> dict[str, object]:
    mail = sample_mail("reminder")
    return {
        "language": get_language(),
        "sender": [SUPPLIER["name"], *YEARLY.statement.supplier.address],
        "addressee": [CUSTOMER["name"], *YEARLY.statement.address],
        "references": [(gettext("Date"), day(DAY)), (gettext("Customer number"), CUSTOMER["pk"])],
        "subject": mail.subject,
        "body": [mail.body],
        "enclosed": "",
        "mark": "1-1",
    }


document_sample("instalment", "A month's advance.", INVOICE, lambda: document(made_up.instalment()))
document_sample("settlement", "A yearly bill.", INVOICE, lambda: document(made_up.settlement()))
document_sample(
    "credit_note", "It cancels an invoice.", INVOICE, lambda: document(made_up.credit_note())
)
document_sample("cover", "The sheet that adds up a bundle of invoices.", COVER, BUNDLE.document)
document_sample("letter", "A mail that goes by post.", LETTER, _letter)
