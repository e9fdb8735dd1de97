from datetime import datetime
from uuid import uuid4

from django.utils import translation

from kestrel.brand.queries import current_brand
from kestrel.core.refusals import Conflict
from kestrel.mail.attachments import Attachment, makes_attachment
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_mail
from kestrel.previews import queries
from kestrel.previews.declaring import DocumentSample, MailSample, Sample


class NoAddress(Conflict):
    pass


def send_sample(sample: Sample, *, language: str, to: str, now: datetime) -> None:
    """By the way that all mail goes. A document comes as the attachment of a mail."""
    if not to:
        raise NoAddress("Your login has no e-mail address. It is set under Access, Users.")
    with translation.override(language):
        if isinstance(sample, MailSample):
            mail, document = sample.mail(current_brand()), sample.attaches
        else:
            mail, document = Mail(subject=sample.name, body=f"{sample.about}\n"), sample.name
    mail.key, mail.customer_id, mail.to = f"sample:{uuid4()}", "", to
    mail.subject, mail.language, mail.created_at = f"[Sample] {mail.subject}", language, now
    mail.attachment = f"sample:{language}:{document}" if document else ""
    send_mail(mail)


@makes_attachment("sample")
def attach_sample(key: str) -> Attachment:
    language, _, name = key.partition(":")
    document = queries.sample(name)
    assert isinstance(document, DocumentSample)
    with translation.override(language):
        return Attachment(name, document.make(current_brand()), "application/pdf")
