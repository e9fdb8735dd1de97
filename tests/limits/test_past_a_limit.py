"""Input past a limit is refused by name, within 2 seconds and 200 MB."""

import io
import re
import zipfile
from contextlib import closing

import pytest
import urllib3

from kestrel.api import api
from kestrel.core import limits
from tests.support.budgets import MB, bearer, begin, cost_to, serve_capped, status_on
from tests.support.contracts import ean_of
from tests.support.files import lines, ten_years_apart, workbook, zipped

pytestmark = pytest.mark.system

IMPORTS = f"/imports?ean={ean_of(1)}"
SHEET, MAIN = (
    "xl/worksheets/sheet1.xml",
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
)


def book(rows, text="x"):
    """A workbook with this XML for its rows, and one shared text."""
    with zipfile.ZipFile(io.BytesIO(workbook(Data=[["x"]]))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[SHEET] = f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>'
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{MAIN}"><si><t>{text}</t></si></sst>'
    return zipped(parts)


def array(item, count):
    return b"[" + (item + b",") * count + item + b"]"


SHARED = '<row><c t="s"><v>0</v></c></row>'
CASES = [
    ("BODY_BYTES", "/readings", lambda: b" " * 33 * MB),
    ("JSON_VALUES", "/customers", lambda: array(b"0", 15 * MB)),
    ("JSON_NESTS", "/customers", lambda: array(b"[" * 500 + b"]" * 500, 30_000)),
    ("JSON_DEPTH", "/customers", lambda: b"[" * 5000),
    ("READINGS", "/readings", lambda: array(b"0", 15 * MB)),
    ("READINGS", "/register-readings", lambda: array(b"0", 3_000_000)),
    ("INTERVALS", "/readings", lambda: b'{"kwh": ' + array(b"0", 15 * MB) + b"}"),
    ("QUARTER_HOURS", "/imports", lambda: ten_years_apart(150)),
    ("QUARTER_HOURS", "/imports?dryRun=true", lambda: ten_years_apart(150)),
    ("ROWS", IMPORTS, lambda: b"\n" * 100 * MB),
    ("ROW_LENGTH", IMPORTS, lambda: lines("interval_start,kwh") + b"," * 200 * MB),
    ("ROW_LENGTH", "/takeovers", lambda: (b'"\n"' + b"," * 1000) * 50_000),
    ("TELEGRAM_LINES", f"/telegrams?ean={ean_of(1)}", lambda: b"\n" * 100 * MB),
    ("XML_BYTES", "/market-prices", lambda: b"<a>" + b" " * 65 * MB),
    ("XML_NODES", "/bank-statements", lambda: b"<a>" + b"<b/>" * 15 * MB + b"</a>"),
    ("XML_DEPTH", "/bank-statements", lambda: b"<a>" * 100_000),
    ("ZIP_FILES", IMPORTS, lambda: zipped(dict.fromkeys(map(str, range(20_000)), b"x"))),
    ("ZIP_BYTES", IMPORTS, lambda: zipped({"a.xml": bytes(129 * MB)})),
    ("WORKBOOK_ELEMENTS", IMPORTS, lambda: book("<b/>" * 15 * MB)),
    ("WORKBOOK_TEXT", IMPORTS, lambda: book(SHARED * 4000, "x" * MB)),
    ("WORKBOOK_CELLS", IMPORTS, lambda: book(SHARED + '<row><c r="XFD999999"><v>1</v></c></row>')),
]


@pytest.mark.parametrize(("name", "path", "make"), CASES, ids=[case[0] for case in CASES])
def test_input_past_a_limit_is_refused_cheaply_and_by_name(serve, name, path, make):
    body = make()

    with cost_to(serve) as cost:
        answer = serve.web.page(f"/api/v1{path}", "POST", body=body, headers=bearer(serve.web))

    assert answer.status in (413, 422)
    assert str(getattr(limits, name)) in answer.json()["detail"]
    assert cost.seconds < 2
    assert cost.megabytes < 200


def test_no_route_waits_for_a_body_without_a_token_or_past_its_limit(serve):
    """Every route with a body that the API has, so also those to come."""
    routes = [
        (f"{method.upper()} {re.sub(r'{[^}]+}', '1', path)}?ean={ean_of(1)}", operation)
        for path, operations in api.get_openapi_schema()["paths"].items()
        for method, operation in operations.items()
        if "requestBody" in operation
    ]
    upload = serve.installation.run("token", "create", "meter", "--scope=upload").stdout.strip()

    def status(line, size, headers):
        with closing(begin(serve.web, line, {"Content-Length": size, **headers})) as client:
            return status_on(client)

    assert len(routes) > 30
    for line, operation in routes:
        takes_file = "multipart/form-data" in operation["requestBody"]["content"]
        most = (limits.FILE_BYTES if takes_file else limits.BODY_BYTES).most
        assert status(line, MB, {}) == status(line, 1024 * MB, {}) == 401, line
        assert status(line, most + 1, bearer(serve.web)) == 413, line
        assert status(line, 1024 * MB, bearer(serve.web) | {"Idempotency-Key": "K"}) == 413, line
    assert status("POST /api/v1/customers", MB, {"Authorization": f"Bearer {upload}"}) == 403
    assert status("POST /api/v1/imports", MB, {"Expect": "100-continue"}) == 401
    assert status("POST /api/v1/imports", MB, bearer(serve.web) | {"Expect": "100-continue"}) == 100
    for page in ["/admin/login/", "/admin/meter_files/meterfile/", "/login/"]:
        assert status(f"POST {page}", MB + 1, {}) == 413


def test_a_chunked_body_is_read_like_any_other_and_has_the_same_limit(serve):
    def post(megabytes, headers):
        reading = b'{"ean": "%s", "intervalStart": "2025-01-01T00:00Z", "kwh": 1}'
        chunks = iter([reading % ean_of(2).encode(), *[b" " * MB] * megabytes])
        return serve.web.page("/api/v1/readings", "POST", body=chunks, headers=headers)

    assert post(10, bearer(serve.web)).json()["accepted"] == 1
    assert post(10, {}).status == 401
    with cost_to(serve) as cost:
        assert post(300, bearer(serve.web)).json()["detail"] == str(limits.BODY_BYTES)
    assert cost.megabytes < 200


@pytest.mark.parametrize(("name", "value"), [("FORM_FIELDS", "x"), ("FORM_FILES", ("a.csv", "x"))])
def test_a_multipart_body_has_only_so_many_parts(serve, name, value):
    body, kind = urllib3.encode_multipart_formdata([("file", value)] * 20_000)
    headers = bearer(serve.web) | {"Content-Type": kind}

    answer = serve.web.page("/api/v1/takeovers", "POST", body=body, headers=headers)

    assert (answer.status, answer.json()["detail"]) == (413, str(getattr(limits, name)))


def test_a_large_body_counts_once_for_the_rate(installation, database_url):
    installation.env |= {"DATABASE_URL": database_url, "KESTREL_REQUESTS_PER_MINUTE": "1"}
    web = serve_capped(installation, "--no-worker").web
    run = {"ean": ean_of(1), "intervalStart": "2025-01-01T00:00Z", "kwh": [0.125] * 20_000}

    assert [web.send("POST", "/readings", run).status for _ in range(2)] == [200, 429]


@pytest.mark.parametrize(
    ("path", "header", "status", "limit"),
    [("", 20 * MB, 431, limits.HEADER_BYTES), ("a" * 70_000, 1, 414, limits.ADDRESS_BYTES)],
    ids=["headers", "address"],
)
def test_a_request_that_goes_on_and_on_is_refused_by_name(serve, path, header, status, limit):
    with cost_to(serve) as cost:
        answer = serve.web.page(f"/api/v1/{path}", headers={"A": "a" * header})

    assert (answer.status, answer.json()["detail"]) == (status, str(limit))
    assert cost.megabytes < 10
