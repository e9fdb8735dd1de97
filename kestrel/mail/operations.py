"""Writing mail. It is stored in the caller's transaction, so a rollback sends nothing."""

from collections.abc import Mapping
from typing import Any, Protocol

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.template import Context, Engine
from django.utils import timezone, translation
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext as _

from kestrel.brand.queries import current_brand
from kestrel.events.bus import publish
from kestrel.mail.events import MailQueued
from kestrel.mail.models import UNDELIVERED, Mail


class Addressee(Protocol):
    """It may also have an `administrator`, with an `email` and a `greeting(addressee)`."""

    @property
    def pk(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def email(self) -> str: ...
    @property
    def language(self) -> str: ...


def compose(
    template: str,
    *,
    key: str,
    customer: Addressee,
    context: Mapping[str, Any] | None = None,
    attachment: str = "",
    confidential: bool = False,
    personal: bool = False,
) -> Mail:
    """An unsaved mail from `mail/<template>.txt`, whose first line is the subject.

    It is rendered in the customer's language, and so is any lazy text in `context`. Each template
    needs a `mail_sample`. It goes to their administrator, unless it is confidential or personal.
    """
    source = Engine.get_default().get_template(f"mail/{template}.txt")
    to = customer.email
    with translation.override(customer.language):
        values = values_for(customer, context or {})
        if not (confidential or personal):
            to, values["greeting"] = _reader(customer)
        text = source.render(Context(values, autoescape=False))
    subject, _end, body = text.strip().partition("\n")
    if not body:
        raise ValueError("A mail needs a subject on its first line, and a text below that.")
    return Mail(
        key=key,
        customer_id=customer.pk,
        to=to,
        subject=" ".join(subject.split()),
        body=f"{body.strip()}\n",
        language=customer.language,
        attachment=attachment,
        confidential=confidential,
        personal=personal,
        created_at=timezone.now(),
    )


def values_for(customer: Addressee, context: Mapping[str, Any]) -> dict[str, Any]:
    """What a mail's template gets. The brand is looked up only if it is used."""
    return {
        "customer": customer,
        "greeting": _dear(customer),
        "portal_url": settings.KESTREL_URL,
        "brand": SimpleLazyObject(current_brand),
        **context,
    }


@transaction.atomic
def send_mail(*mails: Mail) -> None:
    """Queues these, except those whose key has been used."""
    Mail.objects.bulk_create(mails, ignore_conflicts=True)
    new = Mail.objects.filter(pk__in=[mail.pk for mail in mails]).values_list("pk", flat=True)
    publish(*(MailQueued(mail_id=str(pk)) for pk in new))


def send_template(template: str, **details: Any) -> None:
    """Composes one mail and sends it."""
    send_mail(compose(template, **details))


@transaction.atomic
def send_again(mails: QuerySet[Mail]) -> int:
    """Queues the ones that were kept or failed."""
    unsent = mails.filter(status__in=[Mail.Status.KEPT, Mail.Status.FAILED])
    locked = list(unsent.order_by("pk").select_for_update().values_list("pk", flat=True))
    Mail.objects.filter(pk__in=locked).update(status=Mail.Status.QUEUED, failure="")
    publish(*(MailQueued(mail_id=str(pk)) for pk in locked))
    return len(locked)


def readdress(customer: Addressee, *, before: Addressee) -> None:
    """Has what is undelivered greet whoever gets their post now. It sends nothing."""
    theirs = Mail.objects.filter(customer_id=customer.pk, confidential=False, personal=False)
    for mail in theirs.filter(UNDELIVERED):
        with translation.override(mail.language or customer.language):
            to, greeting = _reader(customer)
            mail.body = mail.body.replace(_reader(before)[1], greeting, 1)
        # One that was kept counts as sent once it has an address.
        mail.to = to if mail.status == Mail.Status.FAILED else ""
        mail.save(update_fields=["to", "body"])


def _reader(customer: Addressee) -> tuple[str, str]:
    """The e-mail address and the greeting of whoever gets their post."""
    if other := getattr(customer, "administrator", None):
        return other.email, other.greeting(customer)
    return customer.email, _dear(customer)


def _dear(customer: Addressee) -> str:
    return _("Dear %(name)s,") % {"name": customer.name}
