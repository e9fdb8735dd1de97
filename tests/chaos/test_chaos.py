"""`make chaos`; see docs/testing.md."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest

from tests.chaos.checks import Checks
from tests.chaos.faults import Faults
from tests.chaos.traffic import END, Traffic
from tests.support.brokers import Redis
from tests.support.cluster import Cluster

pytestmark = pytest.mark.system

SEED = int(os.environ.get("CHAOS_SEED", 1))
ROUNDS = int(os.environ.get("CHAOS_ROUNDS", 6))


@pytest.fixture
def broker(tmp_path):
    with closing(Redis(tmp_path)) as broker:
        yield broker.start()


@pytest.fixture
def cluster(installation, broker):
    installation.env |= {
        "KESTREL_CORRECTION_THRESHOLD": "0",
        "KESTREL_ESTIMATE_AFTER_DAYS": "1000",  # these meters stopped sending last year
    }
    with closing(Cluster(installation, broker_url=broker.url)) as cluster:
        yield cluster


def endure(cluster, faults):
    """Plays a round of traffic for each fault, and lets Kestrel finish its work."""
    cluster.open()
    traffic = Traffic(cluster.web, Random(SEED))
    traffic.set_up()
    for fault, jobs in zip(faults, traffic.rounds(len(faults)), strict=True):
        print(fault.__name__.replace("_", " "))
        with ThreadPoolExecutor(len(jobs) + 1) as pool:
            for future in [pool.submit(job) for job in [fault, *jobs]]:
                future.result()
    cluster.settle()
    traffic.bill(until=END)
    traffic.collect()
    cluster.settle()
    return traffic


def test_nothing_is_lost_or_doubled_whatever_fails(cluster, broker):
    traffic = endure(cluster, Faults(cluster, broker, Random(SEED)).schedule(ROUNDS))

    assert "/readings" in traffic.unanswered, "No fault hit an upload."
    checks = Checks(traffic)
    assert list(checks.readings()) == []
    assert list(checks.daily_totals()) == []
    assert list(checks.invoices()) == []
    assert list(checks.collections()) == []
    assert list(checks.moves()) == []
    assert {cluster.web.get(f"/bill-runs/{run}")["status"] for run in traffic.bill_runs} == {"done"}
    cluster.installation.run("audit")


def test_it_goes_red_when_deliveries_are_deleted_outside_the_handlers_transaction(cluster, broker):
    cluster.installation.env["DJANGO_SETTINGS_MODULE"] = "tests.chaos.planted_bug"
    faults = Faults(cluster, broker, Random(SEED))
    traffic = endure(cluster, [faults.kill_the_workers_inside_a_handler] * 2)

    assert list(Checks(traffic).daily_totals())
    cluster.installation.run("audit", expect=1)
