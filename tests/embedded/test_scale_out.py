"""The same code as gunicorn, Celery workers and beat, through PgBouncer in transaction mode."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support import contracts as forms
from tests.support.billing import SUPPLIER
from tests.support.cluster import WORKERS, Cluster

pytestmark = pytest.mark.system

HOUSEHOLDS = range(1, 13)
FEBRUARY = {"intervalStart": "2025-02-01T00:00:00+01:00", "kwh": [0.1] * 96 * 28}


@pytest.fixture(params=["redis_url", "rabbitmq_url"])
def cluster(request, installation):
    installation.env["KESTREL_ESTIMATE_AFTER_DAYS"] = "10000"  # these meters send one month only
    installation.env["KESTREL_BILL_BATCH"] = "2"
    with closing(Cluster(installation, broker_url=request.getfixturevalue(request.param))) as each:
        each.open()
        yield each


def test_readings_become_invoices(cluster):
    web = cluster.web
    web.put("/supplier", SUPPLIER)
    web.post("/products", forms.product_form())

    def sign_up_and_send(number):
        names = {"customer": f"C-{number}", "ean": forms.ean_of(number)}
        terms = {"from": "2025-02-01", "invoicing": "monthly"}
        web.post("/customers", forms.customer_form(id=names["customer"]))
        web.post("/connections", forms.connection_form(ean=names["ean"]))
        web.post("/contracts", forms.contract_form(id=f"CT-{number}", **names, **terms))
        web.post("/readings", {"ean": names["ean"], **FEBRUARY})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(sign_up_and_send, HOUSEHOLDS))
    cluster.settle()
    for number in HOUSEHOLDS:
        usage = web.get(f"/connections/{forms.ean_of(number)}/usage?from=2025-02-01&to=2025-03-01")
        assert usage["totals"]["import"] == "268.800"

    run = web.post("/bill-runs", {"until": "2025-03-01"})
    cluster.settle()
    assert web.get(f"/bill-runs/{run['id']}")["issued"] == len(HOUSEHOLDS)
    cluster.running["beat"].wait_until(lambda: web.get("/status")["workerAlive"])
    cluster.installation.run("audit")
    assert "not at PgBouncer" in cluster.installation.run("backup", expect=1).stderr
    for name in [*WORKERS, "beat", "web"]:
        assert "Traceback" not in cluster.running[name].output
        assert cluster.running[name].stop() == 0
