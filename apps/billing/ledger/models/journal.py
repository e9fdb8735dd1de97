"""The journal. The database keeps it append-only, balanced, and out of closed months."""

from datetime import date

import pgtrigger
from django.db import models
from django.db.models import Func, Q, Value
from django.db.models.functions import Upper

from kestrel.core.choices import Choices
from kestrel.core.periods import DAY

from .accounts import Role


def append_only() -> pgtrigger.Trigger:
    return pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)


def refuse_postings(name: str, *, where: str, because: str) -> pgtrigger.Trigger:
    """Runs once per INSERT, on its rows alone, so a thousand entries cost one check."""
    return pgtrigger.Trigger(
        name=name,
        level=pgtrigger.Statement,
        when=pgtrigger.After,
        operation=pgtrigger.Insert,
        referencing=pgtrigger.Referencing(new="added"),  # type: ignore[no-untyped-call]
        func=f"IF EXISTS (SELECT FROM added {where}) THEN "
        f"RAISE check_violation USING MESSAGE = '{because}'; END IF; RETURN NULL;",
    )


class Kind(Choices):
    INVOICE = "invoice"
    CREDIT_NOTE = "credit_note"
    TAKEN_OVER = "taken_over", "Taken over"
    PAYMENT = "payment"
    RETURN = "return", "Returned payment"
    REFUND = "refund"
    GOODWILL = "goodwill"
    WRITE_OFF = "write_off", "Write-off"
    BANK = "bank", "Bank transaction"


# What a customer has had notice of. Other debts, such as a recalled transfer, are never debited.
INVOICED = [Kind.INVOICE, Kind.CREDIT_NOTE, Kind.TAKEN_OVER]

# A reference as it is compared with what people type: in capitals, without its punctuation.
PUNCTUATION = " -/._"
BARE_REFERENCE = Func(
    Upper("reference"),
    Value(PUNCTUATION),
    Value(""),
    function="translate",
    output_field=models.TextField(),
)


class Entry(models.Model):
    kind = models.CharField(max_length=20, choices=Kind)
    reference = models.TextField(blank=True, help_text="Such as an invoice's number.")
    description = models.TextField(blank=True)
    customer = models.ForeignKey(
        "contracts.Customer", models.PROTECT, null=True, related_name="+", db_index=False
    )
    dated_on = models.DateField(help_text="When it happened.")
    booked_on = models.DateField(help_text="The same day, or else the first that was not closed.")
    created_at = models.DateTimeField(null=True, editable=False, help_text="Old entries lack it.")

    class Meta:
        verbose_name_plural = "entries"
        indexes = [models.Index(BARE_REFERENCE, name="entry_by_bare_reference")]
        constraints = [
            models.UniqueConstraint(
                fields=["reference"],
                condition=Q(kind__in=[Kind.INVOICE, Kind.CREDIT_NOTE]),
                name="an_invoice_is_booked_once",
            )
        ]
        triggers = [append_only()]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.reference}".strip()


class Posting(models.Model):
    """A debit when positive, a credit when negative."""

    # A trigger checks it once per entry, where a foreign key would once per posting.
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="postings", db_constraint=False)
    booked_on = models.DateField(db_index=True)
    role = models.CharField(max_length=20, choices=Role)
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    detail = models.TextField(blank=True)
    quantity = models.DecimalField(max_digits=16, decimal_places=3, null=True)
    vat_rate = models.DecimalField("VAT rate", max_digits=5, decimal_places=4, null=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(role__in=Role.values), name="known_role")]
        # The start page compares each bank account with its latest statement.
        indexes = [
            models.Index(
                fields=["detail"], include=["amount"], condition=Q(role="bank"), name="on_the_bank"
            )
        ]
        triggers = [
            append_only(),
            refuse_postings(
                "balanced",
                where="GROUP BY entry_id, booked_on HAVING sum(amount) <> 0",
                because="The postings of an entry must add up to zero.",
            ),
            refuse_postings(
                "of_an_entry",
                where="GROUP BY entry_id"
                " HAVING (SELECT id FROM ledger_entry WHERE id = entry_id) IS NULL",
                because="A posting must belong to an entry.",
            ),
            refuse_postings(
                "in_an_open_month",
                where="WHERE booked_on < (SELECT max(ends_on) FROM ledger_closedmonth)",
                because="Nothing can be booked in a closed month.",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_role_display()} {self.amount}"


class ClosedMonth(models.Model):
    """Closes every day before `ends_on`, for good."""

    ends_on = models.DateField(unique=True)
    closed_at = models.DateTimeField()

    class Meta:
        ordering = ["-ends_on"]
        constraints = [models.CheckConstraint(condition=Q(ends_on__day=1), name="a_whole_month")]
        triggers = [append_only()]

    def __str__(self) -> str:
        return f"{self.last_day:%B %Y}"

    @property
    def last_day(self) -> date:
        return self.ends_on - DAY
