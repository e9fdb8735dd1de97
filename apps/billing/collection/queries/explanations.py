"""What became of an invoice and how to pay the rest, in the same words for mail and every page."""

from collections.abc import Iterator, Sequence
from datetime import date

from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _

from apps.billing.collection.models import Order
from apps.billing.collection.position import ZERO, Debt, Due, Position, total
from apps.billing.collection.sepa.calendar import business_day_from
from apps.billing.collection.sepa.text import listed
from apps.billing.ledger.models import Item, Kind
from apps.billing.ledger.queries import items_of, standing
from apps.billing.models import Invoice, Supplier
from kestrel.core.notation import day, euros, iban
from kestrel.core.periods import DAY

from .standing import positions


def title_of(item: Item) -> str:
    reference, kind = item.entry.reference, item.entry.kind
    titles: dict[str, str] = {
        Kind.CREDIT_NOTE: _("credit note %(number)s"),
        Kind.PAYMENT: _("your payment of %(day)s"),
        Kind.RETURN: _("the returned payment of %(day)s"),
        Kind.REFUND: _("the refund of %(day)s"),
        Kind.GOODWILL: _("the goodwill credit of %(day)s"),
        Kind.BANK: _("the correction of %(day)s"),
    }
    title = titles.get(kind, _("invoice %(number)s"))
    return title % {"number": reference, "day": day(item.entry.dated_on)}


def explain(item: Item, own: Position, supplier: Supplier | None) -> list[str]:
    """Sentences in the active language. Set-offs that are not booked yet are told as done."""
    sentences = list(_history(item, own))
    if debt := next((debt for debt in own.debts if debt.item == item), None):
        sentences += _outlook(debt, own, supplier)
    elif item in own.credits:
        sentences += _credit_left(item, own)
    return sentences


def explain_new(invoices: Sequence[Invoice], *, today: date) -> dict[str, list[str]]:
    """For those that are not simply to be paid or refunded in full, in their own languages."""
    by_number = {invoice.number: invoice for invoice in invoices if invoice.total}
    ids = {invoice.customer_id for invoice in by_number.values()}
    found = {own.customer_id: own for own in positions(ids, today=today)}
    supplier, told = Supplier.objects.first(), {}
    for item in items_of(by_number):
        own, invoice = found[item.customer_id], by_number[item.entry.reference]
        plain = [
            d.left for d in own.debts if d.item == item and not (d.arrangement or d.is_suspended)
        ]
        plain += [-own.left_of(item)] if item in own.credits and not own.rebills_due else []
        if plain != [item.amount]:
            with translation.override(invoice.language):
                told[invoice.number] = explain(item, own, supplier)
    return told


def explain_debts(own: Position, supplier: Supplier | None) -> list[tuple[Debt, list[str]]]:
    """Those of which something is still to be paid, each with why and how."""
    return [(debt, list(_outlook(debt, own, supplier))) for debt in own.debts if debt.left]


def explain_failure(order: Order, own: Position, supplier: Supplier | None) -> list[str]:
    """As `explain` tells it of the debt, where that is still open."""
    if order.is_refund:
        told = _(
            "Our transfer of %(amount)s to your account ending in %(digits)s came back: %(reason)s."
            " It stands in your favour. Please check which bank account we have for you."
        )
        values = {"amount": euros(order.amount), "digits": order.iban[-4:]}
        return [told % (values | {"reason": order.return_reason or _("No reason given")})]
    if order.joint_id and supplier and (dues := own.reopened_by(order)):
        dues = own.payable({due.debt.item.pk for due in dues})
        ways = [[due for due in dues if due.by_debit == by_debit] for by_debit in (True, False)]
        how = [each for way in ways if way for each in _how_to_pay(way, own, supplier)]
        return [_why_it_failed(order), *how]
    for debt in own.debts:
        if order in debt.failures and debt.left:
            return list(_outlook(debt, own, supplier))
    if own.dues and supplier:
        return [_why_it_failed(order), *_how_to_pay(own.dues[:1], own, supplier)]
    return [_why_it_failed(order), _("You need do nothing now.")]


def explain_recall(returned: Item, own: Position, supplier: Supplier | None) -> list[str]:
    """A transfer that went back may have paid several debts, so it tells of all that are open."""
    told = _("On %(day)s the bank took back your payment of %(amount)s.") % {
        "amount": euros(returned.amount),
        "day": day(returned.entry.dated_on),
    }
    outlook = [sentence for _debt, each in explain_debts(own, supplier) for sentence in each]
    return [told, *(outlook or [_("You need do nothing now.")])]


def _why_it_failed(order: Order) -> str:
    return _("The direct debit of %(amount)s on %(day)s did not go through: %(reason)s.") % {
        "amount": euros(order.bank_amount),
        "day": day(order.batch.execute_on),
        "reason": order.return_reason or _("No reason given"),
    }


def _history(item: Item, own: Position) -> Iterator[str]:
    booked = standing(Q(debt=item) | Q(credit=item))
    amounts = {sum(pair) - item.pk: amount for pair, amount in booked.items()}
    for debt in own.debts:
        for credit, amount in debt.set_off.items():
            if item in (debt.item, credit):
                other = debt.item.pk + credit.pk - item.pk
                amounts[other] = amounts.get(other, ZERO) + amount
    others = Item.objects.filter(pk__in=amounts).select_related("entry").order_by("pk")
    for each in others:
        values = {"amount": euros(amounts[each.pk]), "day": day(each.entry.dated_on)}
        if each.entry.kind == Kind.PAYMENT:
            yield _("You paid %(amount)s on %(day)s.") % values
        elif each.entry.kind == Kind.REFUND:
            yield _("We refunded %(amount)s on %(day)s.") % values
        elif each.entry.kind == Kind.WRITE_OFF:
            yield _("We wrote off %(amount)s on %(day)s.") % values
        else:
            yield _("%(amount)s is set off against %(other)s.") % (
                values | {"other": title_of(each)}
            )


def _outlook(debt: Debt, own: Position, supplier: Supplier | None) -> Iterator[str]:
    if debt.failures and debt.left:
        yield _why_it_failed(debt.failures[-1])
    for order, amount in debt.at_bank.items():
        yield _("%(amount)s is paid by the direct debit of %(day)s.") % {
            "amount": euros(amount),
            "day": day(order.batch.execute_on),
        }
    if not debt.left:
        return
    yield _("%(amount)s of %(what)s is still open.") % {
        "amount": euros(debt.left),
        "what": title_of(debt.item),
    }
    if debt.dispute:
        yield _("You need not pay it while we look into your objection.")
    elif debt.awaits_rebill:
        yield _("You need not pay it: a new invoice follows.")
    elif supplier:
        if debt.arrangement:
            yield _("It is part of your payment plan.")
        yield from _how_to_pay([next(due for due in own.dues if due.debt is debt)], own, supplier)


def _how_to_pay(dues: Sequence[Due], own: Position, supplier: Supplier) -> Iterator[str]:
    """They are all debited or all transferred, and the earliest is first."""
    due = dues[0]
    values = {
        "amount": euros(total(each.amount for each in dues)),
        "day": day(due.pay_by),
        "iban": iban(supplier.iban),
        "name": supplier.name,
        "reference": listed(each.debt.reference or own.customer_id for each in dues),
    }
    if not due.by_debit or not own.mandate:
        ask = _(
            "Please transfer %(amount)s by %(day)s to %(iban)s (%(name)s), stating %(reference)s."
        )
        yield ask % values
        return
    values |= {
        "day": day(business_day_from(max(due.debit_on or due.due_on, own.today + DAY))),
        "digits": own.mandate.iban[-4:],
    }
    yield (
        _("We debit %(amount)s from your account ending in %(digits)s on or after %(day)s.")
        % values
    )
    if due.debt.failures:
        yield (
            _("Or transfer it before that day to %(iban)s (%(name)s), stating %(reference)s.")
            % values
        )


def _credit_left(credit: Item, own: Position) -> Iterator[str]:
    if not (left := own.left_of(credit)):
        return
    if own.refund:
        yield _("We refund %(amount)s to your account ending in %(digits)s around %(day)s.") % {
            "amount": euros(own.refund.amount),
            "digits": own.refund.iban[-4:],
            "day": day(own.refund.batch.execute_on),
        }
    elif own.rebills_due:
        yield _("We keep %(amount)s for the new invoice that follows.") % {"amount": euros(left)}
    else:
        yield _("%(amount)s stands in your favour.") % {"amount": euros(left)}
