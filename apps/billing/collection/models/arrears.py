"""Following up what is not paid."""

from django.db import models

from apps.billing.ledger.models import Item
from apps.contracts.models import Customer
from kestrel.core.periods import DAY


class Debtor(Customer):
    """A customer as the admin shows their money."""

    class Meta:
        proxy = True
        verbose_name = "customer account"


class Reminder(models.Model):
    """Of one item. All that a customer has overdue goes into one mail."""

    LAST_LEVEL = 3

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="reminders")
    item = models.ForeignKey(Item, models.PROTECT, related_name="reminders", db_index=False)
    level = models.PositiveSmallIntegerField()
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    sent_on = models.DateField()
    pay_by = models.DateField()
    mail_key = models.TextField(db_default="", editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "level"], name="each_reminder_once")]

    def __str__(self) -> str:
        return f"Reminder {self.level} for {self.amount}, to pay by {self.pay_by}"


class Hold(models.Model):
    """Pauses a customer's reminders. With an item it is a dispute, and only about that item,
    which is then not debited either."""

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="collection_holds")
    item = models.ForeignKey(
        Item, models.PROTECT, null=True, related_name="disputes", verbose_name="disputed invoice"
    )
    reason = models.CharField(max_length=500)
    placed_on = models.DateField()
    lifted_on = models.DateField(null=True)

    class Meta:
        verbose_name = "hold or dispute"
        verbose_name_plural = "holds and disputes"

    def __str__(self) -> str:
        return f"{'Dispute' if self.item_id else 'Hold'} of {self.placed_on}"


class Plan(models.Model):
    """Until `ends_on`, its items fall due by its terms and get no reminders."""

    MOST_TERMS = 36
    # For the last term to reach a statement, before reminders start again.
    GRACE = 14 * DAY

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="payment_plans")
    items = models.ManyToManyField(Item, related_name="plans")
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    agreed_on = models.DateField()
    ends_on = models.DateField()

    class Meta:
        verbose_name = "payment plan"

    def __str__(self) -> str:
        return f"Plan of {self.agreed_on} for {self.amount}"

    @property
    def mail_key(self) -> str:
        return f"plan:{self.pk}"

    @property
    def runs_its_course(self) -> bool:
        """Whether nobody has ended it early."""
        return self.ends_on == max(term.due_on for term in self.terms.all()) + self.GRACE


class Term(models.Model):
    plan = models.ForeignKey(Plan, models.PROTECT, related_name="terms")
    due_on = models.DateField()
    amount = models.DecimalField(max_digits=14, decimal_places=2)

    class Meta:
        ordering = ["due_on"]

    def __str__(self) -> str:
        return f"{self.amount} on {self.due_on}"
