import ssl
import subprocess

from tests.support.brokers import program


def server_tls(pem):
    """Writes a key and a certificate for the loopback address to this file."""
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", pem, "-out", pem], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    return tls
