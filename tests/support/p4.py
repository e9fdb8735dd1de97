"""P4 result documents, and a stand-in for the hub on loopback. No real hub has been compared."""

import ssl
import uuid
from collections import deque
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from threading import Thread
from xml.etree import ElementTree

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from kestrel.core.periods import DAY, midnight
from tests.support.contracts import EAN

PARTY_CODE = "8710000000017"
SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
NAMESPACE = "urn:nedu:edsn:data:p4collecteddatabatch{}:2:standard"
QUARTER = timedelta(minutes=15)
EXPIRES_AT = datetime(2060, 1, 1, 12, tzinfo=UTC)


def register(code, unit, start, values, step=QUARTER):
    """`start` is an ISO instant, and a value of None is absent."""
    first = datetime.fromisoformat(start)
    readings = "".join(
        f"<P4Reading>{'' if value is None else f'<Reading>{value}</Reading>'}"
        f"<ReadingDateTime>{(first + n * step).isoformat()}</ReadingDateTime></P4Reading>"
        for n, value in enumerate(values)
    )
    return f"<P4Register><ID>{code}</ID><MeasureUnit>{unit}</MeasureUnit>{readings}</P4Register>"


def meter(*registers, serial="E1"):
    return f"<P4EnergyMeter><ID>{serial}</ID>{''.join(registers)}</P4EnergyMeter>"


def rejection(code="039", text="The meter is out of reach"):
    return (
        f"<P4Rejection><Rejection><RejectionCode>{code}</RejectionCode>"
        f"<RejectionText>{text}</RejectionText></Rejection></P4Rejection>"
    )


def point(day, reason, *parts, ean=EAN):
    return (
        f"<P4MeteringPoint><EANID>{ean}</EANID><ExternalReference>R</ExternalReference>"
        f"<QueryDate>{day}</QueryDate><QueryReason>{reason}</QueryReason>"
        f"{''.join(parts)}</P4MeteringPoint>"
    )


def result(*points):
    return _message("resultresponse", "P4CollectedDataBatchResultResponseEnvelope", points)


def receipt(*parts):
    return _message("response", "P4CollectedDataBatchResponseEnvelope", parts)


def fault(code, text):
    return _envelope(
        "<s:Fault><faultcode>s:Server</faultcode><faultstring>Fault</faultstring><detail>"
        f"<SOAPFault><ErrorCode>{code}</ErrorCode><ErrorText>{text}</ErrorText></SOAPFault>"
        "</detail></s:Fault>"
    )


def _message(kind, root, parts):
    return _envelope(
        f'<{root} xmlns="{NAMESPACE.format(kind)}"><EDSNBusinessDocumentHeader>'
        f"<MessageID>{uuid.uuid4()}</MessageID></EDSNBusinessDocumentHeader>"
        f"<P4Content>{''.join(parts)}</P4Content></{root}>"
    )


def _envelope(body):
    return f'<s:Envelope xmlns:s="{SOAP}"><s:Body>{body}</s:Body></s:Envelope>'.encode()


def steady_meter(ean, day, reason):
    """It uses 100 Wh in every quarter of an hour, all on its off-peak register."""
    start, end = (midnight(date.fromisoformat(day) + DAY * n).astimezone(UTC) for n in (0, 1))
    first = 100 * ((start - datetime(2026, 1, 1, tzinfo=UTC)) // QUARTER)
    if reason == "DAY":
        rates = [("1.8.1", first / 1000), ("1.8.2", 0)]
        registers = [register(code, "KWH", start.isoformat(), [value]) for code, value in rates]
    else:
        values = [first + 100 * n for n in range((end - start) // QUARTER + 1)]
        registers = [register("1.8.0", "WH", start.isoformat(), values)]
    return point(day, reason, meter(*registers), ean=ean)


def certificate(path, issuer=None):
    """Writes a certificate with its key, and returns both. Without an issuer it is an authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    above, signer = issuer or (None, key)
    draft = x509.CertificateBuilder(
        issuer_name=above.subject if above else name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime(2020, 1, 1, tzinfo=UTC),
        not_valid_after=EXPIRES_AT,
    )
    for extension, critical in [
        (x509.BasicConstraints(not issuer, None), True),
        (x509.KeyUsage(True, *[False] * 4, not issuer, *[False] * 3), True),
        (x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False),
        (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
        (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False),
    ]:
        draft = draft.add_extension(extension, critical)
    made, pem = draft.sign(signer, hashes.SHA256()), serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(made.public_bytes(pem) + secret)
    return made, key


class Hub(ThreadingHTTPServer):
    """Answers each batch with one result, which it hands out once, to a client that it knows."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Call)
        authority = certificate(folder / "authority.pem")
        certificate(folder / "hub.pem", authority)
        certificate(folder / "supplier.pem", authority)
        self.tls = ssl.create_default_context(
            ssl.Purpose.CLIENT_AUTH, cafile=folder / "authority.pem"
        )
        self.tls.load_cert_chain(folder / "hub.pem")
        self.tls.verify_mode = ssl.CERT_REQUIRED
        self.settings = {
            "KESTREL_P4_URL": f"https://127.0.0.1:{self.server_port}",
            "KESTREL_P4_PARTY_CODE": PARTY_CODE,
            "KESTREL_P4_CERTIFICATE": str(folder / "supplier.pem"),
            "KESTREL_P4_CA": str(folder / "authority.pem"),
        }
        self.batches, self.results = [], deque()
        self.answer = steady_meter  # may return "" for a question that gets no answer
        self.before_handing_out = lambda: None
        self.instead = {}  # a status and a body, for "request" or "resultrequest"

    @property
    def questions(self):
        return [question for batch in self.batches for question in batch]

    def finish_request(self, request, address):
        with suppress(OSError), self.tls.wrap_socket(request, server_side=True) as secured:
            Call(secured, address, self)

    def respond(self, path, action, body):
        kind, root = {
            '"urn:P4CollectedDataBatchRequest"': ("request", "Request"),
            '"urn:P4CollectedDataBatchResult"': ("resultrequest", "ResultRequest"),
        }[action]
        names = {"s": SOAP, "": NAMESPACE.format(kind)}
        message = ElementTree.fromstring(body).find(
            f"s:Body/P4CollectedDataBatch{root}Envelope", names
        )

        def header(path):
            return message.findtext(f"EDSNBusinessDocumentHeader/{path}", None, names)

        uuid.UUID(header("MessageID"))
        parties = header("Source/SenderID"), header("Destination/Receiver/ReceiverID")
        if (path, parties) != ("/P4BatchVerzoekMeterstand/P4Port", (PARTY_CODE, "8712423010208")):
            return 500, fault(1, "Unknown party")
        if kind in self.instead:
            return self.instead[kind]
        if kind == "resultrequest":
            self.before_handing_out()
            return 200, self.results.popleft() if self.results else result()
        batch = [
            tuple(each.findtext(tag, None, names) for tag in ["EANID", "QueryDate", "QueryReason"])
            for each in message.iterfind("P4Content/P4MeteringPoint", names)
        ]
        self.batches.append(batch)
        self.results.append(result(*(self.answer(*question) for question in batch)))
        return 200, receipt()


class Call(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        status, body = self.server.respond(self.path, self.headers["SOAPAction"], sent)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, settings):
    with Hub(tmp_path) as hub:
        for name, value in hub.settings.items():
            setattr(settings, name, value)
        Thread(target=hub.serve_forever, args=[0.01]).start()
        yield hub
        hub.shutdown()
