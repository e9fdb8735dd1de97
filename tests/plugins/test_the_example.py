"""The example plugin, installed beside the built wheel."""

import io
import json
import subprocess
import sys
from datetime import date, timedelta
from zipfile import ZipFile

import pytest

from kestrel.core.periods import Period
from tests.support import contracts
from tests.support.billing import SUPPLIER, amounts
from tests.support.pdfs import text_of
from tests.support.processes import ROOT


@pytest.fixture
def pip(installation, tmp_path_factory):
    """Kestrel and the plugin are installed as wheels. Their libraries are the tests' own."""
    venv = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    own = [sys.executable, "-m", "pip", "--quiet"]
    build = ["wheel", "--no-deps", "--wheel-dir", venv, ROOT, ROOT / "examples/plugin"]
    subprocess.run([*own, *build], check=True)

    def pip(*arguments):
        subprocess.run([*own, "--python", venv / "bin/python", *arguments], check=True)

    [pip.plugin] = venv.glob("kestrel_example-*.whl")
    pip("install", "--no-deps", "--no-compile", *venv.glob("*.whl"))
    [packages] = venv.glob("lib/*/site-packages")
    libraries = [each for each in sys.path if each.endswith("site-packages")]
    (packages / "libraries.pth").write_text("\n".join(libraries))
    installation.kestrel = [venv / "bin/kestrel"]
    return pip


@pytest.mark.system
def test_it_adds_one_of_each_bills_and_cannot_be_taken_from_its_data(installation, pip, tmp_path):
    installation.env |= {
        "KESTREL_MARKET_GATEWAY": "outbox",
        "KESTREL_PAYMENT_PROVIDER": "play_money",
        "EXAMPLE_OUTBOX": str(tmp_path),
    }
    server = installation.serve()
    web = server.web
    web.token = installation.token()
    month = Period.month_of(date.today().replace(day=1) - timedelta(days=40))  # noqa: DTZ011
    taxes = web.get("/tax-rates")
    web.put(
        "/tax-rates", [taxes[-1] | {"from": "2020-01-01", "provisional": False, "netting": False}]
    )
    web.put("/supplier", SUPPLIER)
    price = {"from": "2023-01-01", "rate": "0.25", "perDay": "0", "rates": {"trees": "0.01"}}
    web.post("/products", contracts.product_form(pricing="both_ways", prices=[price]))
    web.post("/customers", contracts.customer_form(language="nl", iban=..., mandateSignedOn=...))
    web.post("/connections", contracts.connection_form())
    terms = {"product": "both_ways", "from_": str(month.start), "invoicing": "monthly"}
    web.post("/contracts", contracts.contract_form(**terms))
    (tmp_path / "logger.csv").write_text(
        "Afgelezen,Afname totaal,Invoeding totaal\n"
        f"{month.start} 00:00,1000,500\n{month.end} 00:00,1290,540\n"
    )

    installation.run("import", "logger.csv", "--ean", contracts.EAN)
    installation.run("bill", "--until", month.end)

    [invoice] = web.get("/invoices")["items"]
    assert amounts(invoice).items() >= {"tree_fund": "2.90", "feed_in": "-10.00"}.items()
    assert "Bomenfonds" in text_of(web.send("GET", f"/invoices/{invoice['number']}/pdf").data)
    server.wait_until(lambda: b"aan het bomenfonds" in exported(web))
    web.post("/signups", signup())
    [request] = server.wait_until(
        lambda: [x.read_text() for x in tmp_path.glob("*.json") if x.stat().st_size]
    )
    assert json.loads(request)["ean"] == contracts.ean_of(2)
    assert "payment provider play_money" in installation.run("plugins").stdout
    assert server.stop() == 0
    assert "Traceback" not in server.output

    pip("uninstall", "--yes", "kestrel-example")
    said = installation.run("serve", "--port", "0", expect=1).stderr
    for cause in [
        "The kind of line tree_fund came from the plugin kestrel-example 1.0",
        f"needed by the invoice {invoice['number']}",
        "The pricing both_ways came from",
        "The amount rates.trees came from",
        "needed by the product both_ways",
        "`kestrel events remove example.thanks`",
        "KESTREL_MARKET_GATEWAY is outbox, but there is no such market gateway",
        "KESTREL_PAYMENT_PROVIDER is play_money",
    ]:
        assert cause in said
    assert "Example logger" not in said

    pip("install", "--no-deps", pip.plugin)
    installation.run("audit")


def exported(web):
    with ZipFile(io.BytesIO(web.send("GET", "/customers/C-1/export").data)) as export:
        return b"".join(map(export.read, export.namelist()))


def signup():
    return {
        "customer": {"name": "B. Example", "email": "b@example.com"},
        "address": contracts.address(number="14"),
        "from": str(date.today() + timedelta(days=35)),  # noqa: DTZ011
        "reason": "switch",
        "supplies": [{"product": "both_ways", "ean": contracts.ean_of(2)}],
    }
