"""The print queue: letters are printed in a run, and count as sent once that is posted."""

from datetime import date, datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.billing.collection import operations as collection
from apps.billing.collection.operations.locking import locked
from apps.contracts.models import Customer
from apps.desk import queries
from apps.desk.models import Letter, PrintRun
from apps.desk.queries.post import NOTICES
from kestrel.core.periods import DAY, midnight
from kestrel.core.refusals import Conflict, Refusal
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_again

FURTHEST_AHEAD = 7 * DAY


class NothingToPrint(Conflict):
    pass


class AlreadyPosted(Conflict):
    pass


class MustBeSent(Conflict):
    pass


class BadPostingDay(Refusal):
    pass


@locked()
def start_run(
    letters: QuerySet[Letter], *, post_on: date, both_sides: bool = False, now: datetime
) -> PrintRun:
    """The oldest that have an address. A reminder is worded anew, for 14 days from `post_on`."""
    today = timezone.localdate(now)
    if not today <= post_on <= today + FURTHEST_AHEAD:
        raise BadPostingDay(f"Choose a day from today up to {today + FURTHEST_AHEAD}.")
    waiting = list(_waiting(letters, today).order_by("created_at").defer("body"))
    addresses = queries.postal_addresses(waiting, today=today)
    chosen = [each for each in waiting if each.key in addresses][: PrintRun.MOST_LETTERS]
    if not chosen:
        raise NothingToPrint("No letter is waiting that has a postal address.")
    run = PrintRun.objects.create(post_on=post_on, both_sides=both_sides, created_at=now)
    for letter in sorted(chosen, key=lambda each: addresses[each.key]):
        if letter.key.startswith("reminder:"):
            collection.reword_reminder(letter, post_on=post_on, today=today)
        address = "\n".join(addresses[letter.key])
        run.envelopes.create(mail=letter, customer_id=letter.customer_id, address=address)
    return run


@locked()
def mark_posted(run: PrintRun, *, on: date, now: datetime) -> int:
    """From that day each counts as a notice: its debit, or the next reminder, can follow."""
    _check_not_posted(run)
    first, today = timezone.localdate(run.created_at), timezone.localdate(now)
    if not first <= on <= today:
        raise BadPostingDay(f"It was printed on {first}, so give a day from then up to today.")
    run.posted_on = on
    run.save(update_fields=["posted_on"])
    letters = Mail.objects.filter(envelope__run=run).exclude(status=Mail.Status.SENT)
    return letters.update(status=Mail.Status.POSTED, sent_at=now if on == today else midnight(on))


@locked()
def cancel_run(run: PrintRun) -> None:
    """Its letters wait again."""
    _check_not_posted(run)
    run.delete()


@locked()
def mail_instead(letters: QuerySet[Letter], *, today: date) -> int:
    """To the e-mail address that there is now. Those who have none keep their letter."""
    waiting = list(_waiting(letters, today))
    customers = Customer.objects.in_bulk({each.customer_id for each in waiting})
    mailed = []
    for letter in waiting:
        customer = customers[letter.customer_id]
        if to := customer.email if letter.personal else customer.post_email:
            if letter.key.startswith("reminder:"):
                collection.reword_reminder(letter, post_on=today, today=today)
            Mail.objects.filter(pk=letter.pk).update(to=to, status=Mail.Status.KEPT)
            mailed.append(letter.pk)
    return send_again(Mail.objects.filter(pk__in=mailed))


@transaction.atomic
def leave_unsent(letters: QuerySet[Letter], *, today: date) -> int:
    waiting = _waiting(letters, today)
    if notice := waiting.filter(key__regex=NOTICES).first():
        raise MustBeSent(f"“{notice}” has to go out: the time to pay runs from then.")
    return waiting.update(status=Mail.Status.DROPPED)


def _waiting(letters: QuerySet[Letter], today: date) -> QuerySet[Letter]:
    return queries.letters_to_post(today).filter(pk__in=letters.values("pk"))


def _check_not_posted(run: PrintRun) -> None:
    if not queries.runs_to_post().filter(pk=run.pk).exists():
        raise AlreadyPosted(f"{run} has been posted or canceled.")
