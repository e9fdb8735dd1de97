import pytest

from tests.support.contracts import add_customer, customer_form


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/nothing", b"", 404, "There is no /api/v1/nothing"),
        ("DELETE", "/customers", b"", 405, "takes"),
        ("POST", "/customers", b"{", 400, "truncated"),
        ("POST", "/customers", b"[" * 100_000, 422, "nested too deeply"),
        ("POST", "/customers", b'{"name": "\xff"}', 400, "UTF-8"),
        ("POST", "/customers", customer_form(emial="a@example.com"), 422, "emial"),
        ("POST", "/products", [{"prices": [0] * 100}] * 600, 422, "values are wrong or missing"),
        ("GET", "/customers/a%00b", b"", 422, "NUL"),
        ("GET", "/customers?limit=0", b"", 422, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_is_a_problem_document_that_names_its_cause(
    api, method, path, body, status, cause
):
    response = api.send(method, path, body, expect=status)

    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    assert cause in response.json()["detail"]


def test_a_body_past_the_limit_is_refused(api, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20

    for headers in [{}, {"Idempotency-Key": "K"}]:
        answer = api.post("/customers", b" " * (2**20 + 1), headers=headers, expect=413).json()
        assert "larger than 1 MB" in answer["detail"]


def test_a_list_is_paged_by_its_cursor(api):
    for number in range(3):
        add_customer(api, id=f"C-{number}")

    first = api.get("/customers", {"limit": 2}).json()
    last = api.get("/customers", {"limit": 2, "after": first["next"]}).json()

    assert [each["id"] for each in first["items"] + last["items"]] == ["C-0", "C-1", "C-2"]
    assert last["next"] is None


def test_the_documentation_is_served_from_this_host(db, client):
    page = client.get("/api/v1/docs").text

    assert "/api/v1/openapi.json" in page
    assert "https://" not in page
    assert "/api/v1/readings" in client.get("/api/v1/openapi.json").json()["paths"]


@pytest.mark.parametrize(
    ("path", "field", "value"),
    [
        ("/connections", "status", "not_connected"),
        ("/contracts", "status", "signed"),
        ("/customers", "kind", "household"),
        ("/findings", "kind", "silent_meter"),
        ("/invoices", "kind", "settlement"),
        ("/moves", "status", "stuck"),
    ],
)
def test_fields_of_one_name_each_list_their_own_choices(db, client, path, field, value):
    document = client.get("/api/v1/openapi.json").json()

    def resolved(schema):
        name = schema.get("$ref", "").rpartition("/")[2]
        return document["components"]["schemas"].get(name, schema)

    answer = document["paths"][f"/api/v1{path}"]["get"]["responses"]["200"]
    page = resolved(answer["content"]["application/json"]["schema"])
    item = resolved(page["properties"]["items"]["items"])
    assert value in resolved(item["properties"][field])["enum"]
