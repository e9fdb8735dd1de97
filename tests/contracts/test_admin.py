import pytest
from lxml import html

from apps.contracts import queries
from tests.support.contracts import (
    EAN,
    IBAN,
    NEW_EAN,
    add_household,
    add_new_address,
    add_product,
    address,
    announce_move,
    ean_of,
)
from tests.support.staff import staff_client

MARKUP = "<script>alert(1)</script>"


def submit(client, path, values=None, *, error=None):
    """Fills in a page's form as a browser would, and expects it to be saved or to show `error`."""
    url = f"/admin/contracts/{path}/"
    page = html.fromstring(client.get(url).text)
    [form] = page.xpath("//div[@id='content']//form[@method='post']")
    answer = client.post(url, dict(form.form_values()) | {"_confirmed": "1"} | (values or {}))
    shown = answer.status_code == 200 and html.fromstring(answer.text)
    errors = (
        " ".join(shown.xpath("//*[contains(@class, 'errorlist')]//text()"))
        if shown is not False
        else ""
    )
    assert error in errors if error else answer.status_code == 302, errors
    return answer


def test_staff_sign_up_a_household(api, staff):
    customer = {"name": "B. Example", "iban": IBAN, "mandate_signed_on": "2026-10-01"}
    fee = {"grid_fees-0-starts_on": "2026-01-01", "grid_fees-0-per_day": "1.05"}
    price = {"prices-0-starts_on": "2026-01-01", "prices-0-rate": "0.25", "prices-0-per_day": "0.2"}
    electricity = {"commodity": "electricity"}

    submit(staff, "customer/add", customer)
    [customer] = api.get("/customers").json()["items"]
    submit(
        staff, "connection/add", {"ean": EAN, "capacity": "3x25", **electricity, **address()} | fee
    )
    submit(
        staff,
        "product/add",
        {"code": "one", "name": "One", "pricing": "single"} | electricity | price,
    )
    parties = {"customer": customer["id"], "connection": EAN, "product": "one"}
    submit(staff, "contract/add", parties | {"starts_on": "2026-10-01"})

    connection = api.get(f"/connections/{EAN}").json()
    assert customer["mandateSignedOn"] == "2026-10-01"
    assert (connection["capacity"], connection["gridFees"][0]["perDay"]) == ("3x25A", "1.05")
    assert api.get("/contracts", {"ean": EAN}).json()["items"][0]["from"] == "2026-10-01"
    submit(staff, "contract/add", parties | {"starts_on": "2026-12-01"}, error="is taken")
    submit(staff, "customer/add", {"name": "C", "iban": "NL00"}, error="not a valid IBAN")


def test_saving_a_page_as_it_is_changes_nothing(api, staff):
    add_household(api, instalment="90.00")
    paths = ["/customers", "/connections", "/products", "/contracts"]
    before = [api.get(path).json() for path in paths]

    for page in ["customer/C-1", f"connection/{EAN}", "product/single", "contract/CT-1"]:
        submit(staff, f"{page}/change")

    assert [api.get(path).json() for path in paths] == before
    assert (queries.connection(EAN).version, queries.product("single").version) == (1, 1)


def test_the_admin_is_held_to_the_notice_on_prices(api, staff):
    add_household(api)
    lower = {"prices-0-rate": "0.24"}

    submit(staff, "product/single/change", lower, error="a month's notice")
    submit(staff, "product/single/change", lower | {"correction": "on"})

    assert api.get("/products/single").json()["prices"][0]["rate"] == "0.24"


def test_whoever_may_change_a_connection_may_put_it_on_the_shared_fees(api):
    add_household(api)
    shared = {"grid_fees-0-DELETE": "on", "own_grid_fees": ""}

    submit(staff_client("Metering"), f"connection/{EAN}/change", shared)

    assert api.get(f"/connections/{EAN}").json()["gridFees"] is None


def test_staff_keep_shared_grid_fees(api, staff):
    add_household(api, connection={"gridOperator": "Sample Grid", "gridFees": ...})
    fee = {"grid_operator": "Sample Grid", "capacity": "3x25", "starts_on": "2026-01-01"}

    added = submit(staff, "sharedgridfee/add", fee | {"per_day": "1", "_continue": "1"})
    page = added.url.removeprefix("/admin/contracts/").removesuffix("/change/")
    submit(staff, f"{page}/change", {"per_day": "1.10"})
    assert api.get("/grid-fees").json()["items"][0]["fees"][0]["perDay"] == "1.10"
    submit(staff, f"{page}/delete")

    assert (api.get("/grid-fees").json()["items"], queries.connection(EAN).version) == ([], 4)


def test_staff_end_reopen_change_and_cancel_a_contract(api, staff):
    add_household(api)
    add_product(api, pricing="dual")

    submit(staff, "contract/CT-1/do/end", {"on": "2026-11-01"})
    assert api.get("/contracts/CT-1").json()["to"] == "2026-11-01"
    submit(staff, "contract/CT-1/do/reopen")
    submit(staff, "contract/CT-1/do/change_product", {"product": "dual", "starts_on": "2026-12-01"})
    [successor] = api.get("/contracts", {"product": "dual"}).json()["items"]
    submit(staff, f"contract/{successor['id']}/do/cancel")

    assert [(c["id"], c["to"]) for c in api.get("/contracts").json()["items"]] == [("CT-1", None)]


def test_staff_look_after_a_customers_bank_account_and_consent(api, staff):
    add_household(api)

    submit(staff, "customer/C-1/do/change_bank_account", {"iban": "NL02ABNA0123456789"})
    submit(staff, "customer/C-1/do/end_mandate", {"reason": "Pays by transfer"})
    submit(staff, "customer/C-1/do/give_consent")

    [customer] = api.get("/customers").json()["items"]
    assert (customer["iban"], customer["mandateReference"]) == ("NL02ABNA0123456789", None)
    assert customer["quarterHourConsentAt"]


def test_staff_announce_change_and_cancel_a_move(api, staff):
    add_household(api)
    add_new_address(api)
    plan = {"new_ean": NEW_EAN, "move_out_on": "2026-11-01", "move_in_on": "2026-11-01"}

    submit(staff, "contract/CT-1/do/move_house", plan | {"new_ean": "12"}, error="18 digits")
    submit(staff, "contract/CT-1/do/move_house", plan)
    [move] = api.get("/moves").json()["items"]
    submit(staff, f"move/{move['id']}/do/change", {"move_in_on": "2026-10-25"})
    submit(staff, f"move/{move['id']}/do/cancel", {"reason": "The sale fell through."})

    move = api.get(f"/moves/{move['id']}").json()
    assert (move["moveInOn"], move["reason"]) == ("2026-10-25", "The sale fell through.")


@pytest.mark.parametrize("model", ["customer", "connection", "product", "contract", "move"])
def test_lists_take_few_queries_and_keep_names_as_text(
    api, staff, model, django_assert_max_num_queries
):
    for number in range(1, 9):
        add_household(api, number, customer={"name": MARKUP}, product={"name": MARKUP})
        add_new_address(api, ean=ean_of(100 + number), address=address(MARKUP))
        announce_move(api, contract=f"CT-{number}", newEan=ean_of(100 + number))

    with django_assert_max_num_queries(11):
        page = staff.get(f"/admin/contracts/{model}/", {"q": "script"}).text
    first = html.fromstring(page).xpath("//table[@id='result_list']/tbody//a/@href")[0]

    for text in (page, staff.get(first).text):
        assert "&lt;script&gt;" in text
        assert MARKUP not in text
