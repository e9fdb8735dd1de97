"""`kestrel demo`, as someone who has just installed Kestrel runs it."""

import re
import subprocess
import sys
from datetime import timedelta
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

import pytest
from django.utils import timezone
from lxml import html

from kestrel.demo.households import HOUSEHOLDS
from tests.support.contracts import address
from tests.support.processes import ROOT, eventually, free_port
from tests.support.switching import signup_form
from tests.support.ubl import faults_in


def start(installation):
    demo = installation.serve(command="demo")
    demo.web.token = demo.wait_until(lambda: re.search(r"Bearer (\S+)", demo.output))[1]
    return demo


def visit(web, path, *, login, cookies=None):
    """Logs in on the page that `path` leads to, and returns the page that follows."""
    browser = build_opener(HTTPCookieProcessor(cookies))
    with browser.open(web.url + path) as form:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.read().decode())[1]
    fields = {"csrfmiddlewaretoken": token, "username": login, "password": "kestrel-demo"}
    with browser.open(form.url, urlencode(fields).encode()) as page:
        return page.read().decode()


def every_list_of_the_admin_has_rows(web):
    cookies = CookieJar()
    start_page = html.fromstring(visit(web, "/admin/", login="admin", cookies=cookies))
    lists = {url for url in start_page.xpath("//nav//a/@href") if url.count("/") == 4}
    browser = build_opener(HTTPCookieProcessor(cookies))

    def has_rows(url):
        with browser.open(web.url + url) as page:
            return html.parse(page).xpath("//*[@id='content']//tbody/tr")

    eventually(lambda: has_rows("/admin/backoffice/obstacle/"))  # the worker fills that one
    assert len(lists) > 60
    assert [url for url in sorted(lists) if not has_rows(url)] == []


def a_visitor_is_confirmed_metered_and_billed(demo):
    web, next_month = demo.web, f"{timezone.localdate() + timedelta(30)}"
    supplies = [{"product": "dynamic", "yearlyExport": 1500}, {"product": "gas"}]
    elsewhere = address("Dorpsstraat", "5") | {"postcode": "3511 AA"}
    form = signup_form(*supplies, address=elsewhere, from_=next_month)
    path = f"/signups/{web.post('/signups', form)['id']}"
    contracts = demo.wait_until(lambda: web.get(path)["contracts"])
    assert len(contracts) == 2
    for contract in contracts:
        demo.wait_until(lambda c=contract: web.get(f"/invoices?contract={c}")["items"])
    demo.wait_until(lambda: web.get(f"/customers/{web.get(path)['customer']}")["usageUpTo"])


@pytest.mark.system
def test_the_demo_has_a_year_of_business_and_carries_on_after_a_stop(installation):
    installation.env["DATABASE_URL"] = f"postgres://real@127.0.0.1:{free_port()}/real"
    demo = start(installation)
    web = demo.web
    assert "Usage up to" in visit(web, "/", login="merel@example.com")
    assert len(web.get("/customers")["items"]) == len(HOUSEHOLDS) + 3
    invoices = web.get("/invoices?limit=1000")["items"]
    kinds = {invoice["kind"] for invoice in invoices}
    assert kinds >= {"instalment", "settlement", "final", "credit_note"}
    sold = {line["kind"] for invoice in invoices for line in invoice["lines"]}
    assert sold >= {"supply_market", "supply_window", "extra", "shared_in", "shared_out"}
    for invoice in invoices:
        assert faults_in(web.send("GET", f"/invoices/{invoice['number']}/ubl").data) == []
    assert {move["status"] for move in web.get("/moves")["items"]} == {"completed", "canceled"}
    assert len(web.get("/collections")["items"]) >= 13
    assert web.get("/customers/C-006")["usageUpTo"] < web.get("/customers/C-001")["usageUpTo"]
    assert len({each["status"] for each in web.get("/signups")["items"]}) == 3
    for name in ("note", "letter", "printrun", "arrears", "step", "protection", "decision"):
        assert "result_list" in visit(web, f"/admin/desk/{name}/", login="admin"), name
    every_list_of_the_admin_has_rows(web)
    a_visitor_is_confirmed_metered_and_billed(demo)
    assert demo.stop() == 0
    assert "Traceback" not in demo.output

    again = start(installation)
    assert again.web.token == web.token
    assert again.web.get("/invoices?limit=1000")["items"][: len(invoices)] == invoices
    assert len(again.web.get("/moves")["items"]) == 2
    installation.env |= {"DATABASE_URL": "", "KESTREL_HOME": str(installation.home / "demo")}
    installation.run("audit")


@pytest.mark.system
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_it_from_an_empty_folder(installation, tmp_path_factory, source):
    venv = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip = [venv / "bin" / "pip", "--quiet"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", venv, ROOT], check=True)
        [package] = venv.glob("*.whl")
    subprocess.run([*pip, "install", "-c", ROOT / "requirements/run.txt", package], check=True)
    installation.kestrel = [venv / "bin" / "kestrel"]

    web = start(installation).web
    portal = visit(web, "/", login="merel@example.com")
    assert "Usage up to" in portal
    assert 'class="chart' in portal
    assert "Stroom" in visit(web, "/", login="reiger@example.com")
    admin = visit(web, "/admin/", login="admin")
    assert "Log out" in admin
    for page in [portal, admin, web.page("/api/v1/docs").data.decode()]:
        assets = re.findall(r'(?:href|src)="(/static/[^"#]+)', page)
        assert any(asset.endswith(".css") for asset in assets)
        assert {web.page(asset).status for asset in assets} == {200}
    [invoice] = web.get("/invoices?limit=1")["items"]
    assert web.send("GET", f"/invoices/{invoice['number']}/pdf").data.startswith(b"%PDF")
