"""The hub's two SOAP calls, over TLS with a client certificate."""

import io
import ssl
import uuid
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from cryptography import x509
from django.conf import settings
from lxml import etree
from lxml.builder import ElementMaker

from apps.metering.p4.documents import HubFault, check_for_fault
from kestrel.core import http
from kestrel.core.limits import FILE_BYTES
from kestrel.core.uploads import NoFile, Upload
from kestrel.core.xml import BadXml, Element, parse_xml

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
NAMESPACE = "urn:nedu:edsn:data:p4collecteddatabatch{}:2:standard"
PORT = "/P4BatchVerzoekMeterstand/P4Port"
HUB_PARTY_CODE = "8712423010208"


def ask(questions: Iterable[tuple[int, str, date, str]], *, now: datetime) -> None:
    """Each has its id, EAN, day and reason. The hub takes the batch whole, and answers later."""
    tag = _tags("request")
    points = [
        tag.P4MeteringPoint(
            tag.EANID(ean),
            tag.ExternalReference(str(id)),
            tag.QueryDate(day.isoformat()),
            tag.QueryReason(reason),
        )
        for id, ean, day, reason in questions
    ]
    message = tag.P4CollectedDataBatchRequestEnvelope(_header(tag, now), tag.P4Content(*points))
    answer = checked(_call("urn:P4CollectedDataBatchRequest", message))
    if answer is None or not any(True for _ in answer.iter("P4CollectedDataBatchResponseEnvelope")):
        raise HubFault("The answer to a batch is not one of P4. Check KESTREL_P4_URL.")


def collect(*, now: datetime) -> bytes:
    """The next result, unread. The hub forgets it."""
    tag = _tags("resultrequest")
    message = tag.P4CollectedDataBatchResultRequestEnvelope(_header(tag, now), tag.P4Content())
    return _call("urn:P4CollectedDataBatchResult", message)


def certificate_expires_at() -> datetime:
    try:
        pem = Path(settings.KESTREL_P4_CERTIFICATE).read_bytes()
        return x509.load_pem_x509_certificate(pem).not_valid_after_utc
    except (OSError, ValueError):
        raise HubFault("KESTREL_P4_CERTIFICATE is not a PEM file with a certificate.") from None


def _tags(message: str) -> ElementMaker:
    namespace = NAMESPACE.format(message)
    return ElementMaker(namespace=namespace, nsmap={None: namespace})


def _header(tag: ElementMaker, now: datetime) -> Element:
    sender = settings.KESTREL_P4_PARTY_CODE
    if not (len(sender) == 13 and sender.isdecimal()):
        raise HubFault("Set KESTREL_P4_PARTY_CODE to the supplier's party code of 13 digits.")
    return tag.EDSNBusinessDocumentHeader(
        tag.CreationTimestamp(now.isoformat(timespec="seconds")),
        tag.MessageID(str(uuid.uuid4())),
        tag.Destination(
            tag.Receiver(
                tag.Authority("EAN.UCC"),
                tag.ContactTypeIdentifier("EDSN"),
                tag.ReceiverID(HUB_PARTY_CODE),
            )
        ),
        tag.Source(tag.ContactTypeIdentifier("DDQ_O"), tag.SenderID(sender)),
    )


def _call(action: str, message: Element) -> bytes:
    if not settings.KESTREL_P4_URL.startswith("https://"):
        raise HubFault("KESTREL_P4_URL must start with https://.")
    soap = ElementMaker(namespace=SOAP, nsmap={"soap": SOAP})
    try:
        status, _, body = http.request(
            "POST",
            settings.KESTREL_P4_URL.rstrip("/") + PORT,
            headers={"Content-Type": "text/xml; charset=utf-8", "SOAPAction": f'"{action}"'},
            body=etree.tostring(soap.Envelope(soap.Body(message)), encoding="utf-8"),
            seconds=settings.KESTREL_P4_TIMEOUT_SECONDS,
            read=FILE_BYTES.most + 1,
            tls=_tls(),
        )
    except http.Unreachable as error:
        raise HubFault(f"The hub at {error}") from None
    except http.NoAnswer as error:
        raise HubFault(
            f"The hub at {error} If it hung up at once, it may not accept the client certificate."
        ) from None
    if status >= 300:
        checked(body)
        raise HubFault(f"The hub answered with status {status}.")
    return body


def checked(body: bytes) -> Element | None:
    """The answer as XML, if it is that. Raises the fault or rejection that it holds."""
    with suppress(BadXml, NoFile):
        root = parse_xml(Upload("", io.BytesIO(body)))
        for element in root.iter("Fault", "P4Rejection"):
            check_for_fault(element)
        return root
    return None


def _tls() -> ssl.SSLContext:
    """Made for each call, so that a renewed certificate needs no restart."""
    try:
        context = ssl.create_default_context(cafile=settings.KESTREL_P4_CA or None)
    except OSError as error:
        raise HubFault(f"KESTREL_P4_CA cannot be used: {error.strerror}.") from None
    try:
        context.load_cert_chain(
            settings.KESTREL_P4_CERTIFICATE,
            settings.KESTREL_P4_KEY or None,
            settings.KESTREL_P4_KEY_PASSWORD,
        )
    except OSError as error:
        raise HubFault(
            "KESTREL_P4_CERTIFICATE and KESTREL_P4_KEY are not a certificate with its key, or the "
            f"key's password is wrong: {error.strerror}."
        ) from None
    return context
