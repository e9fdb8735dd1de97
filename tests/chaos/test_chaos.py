"""`make chaos`; see docs/explanation/testing.md."""

import os
from contextlib import closing
from random import Random

import pytest

from tests.chaos.checks import Checks
from tests.chaos.faults import plan
from tests.chaos.latency import p99
from tests.chaos.services import MailServer, Receiver
from tests.chaos.world import World
from tests.support.brokers import Redis
from tests.support.cluster import Cluster

pytestmark = pytest.mark.system

SEED = int(os.environ.get("CHAOS_SEED", 1))
# Without it, one of each kind: too few uploads for a p99, and the machine may be busy.
FAULTS = int(os.environ.get("CHAOS_FAULTS", 0))
MOST_TIMES_SLOWER = 10


@pytest.fixture
def disk(request):
    """Only root can mount one. Others have the database on a disk that is never filled."""
    return None if os.geteuid() else request.getfixturevalue("small_disk")(600)


@pytest.fixture
def world(disk, installation, tmp_path):
    with (
        closing(Redis(tmp_path).start()) as broker,
        MailServer().running() as mail,
        Receiver().running() as receiver,
    ):
        installation.env |= {
            "KESTREL_CORRECTION_THRESHOLD": "0",
            "KESTREL_ESTIMATE_AFTER_DAYS": "1000",  # these meters stopped sending last year
            "KESTREL_MARKET_GATEWAY": "api",
            "KESTREL_SMTP_URL": mail.url,
            "KESTREL_WEBHOOKS_ALLOW_PRIVATE": "true",
            # A thousand faults fit in minutes only if a hang and the wait after it are short.
            "KESTREL_SMTP_TIMEOUT_SECONDS": "1",
            "KESTREL_OUTBOUND_TIMEOUT_SECONDS": "1",
            "KESTREL_BUS_BACKOFF_SECONDS": "0.05",
        }
        cluster = Cluster(
            installation, broker_url=broker.url, gunicorn=False, disk=disk and disk.path
        )
        with closing(cluster):
            yield World(cluster, broker=broker, disk=disk, mail=mail, receiver=receiver, seed=SEED)


def report(world):
    down = sum(end - start for start, end in world.meter.outages)
    print(f"\n{len(world.faults.struck)} faults in {world.seconds:.0f} s, seed {SEED}:")
    for kind, count in world.faults.counts.most_common():
        print(f"{count:6}  {kind.replace('_', ' ')}")
    if not world.disk:
        print("The disk was not filled: only root can mount one.")
    print(f"Meanwhile: {dict(world.money_during_faults)}")
    print(f"{len(world.market.newcomers)} newcomers signed up.")
    print(f"Requests that were repeated: {dict(world.client.repeats)}")
    print(f"Taken: {len(world.mail.taken)} mails and {len(world.receiver.taken)} webhooks")
    print(f"The database or the web process was down for {down:.0f} s, which is not timed.")
    for name, seconds in [("in quiet", world.quiet), ("during faults", world.troubled)]:
        if seconds:
            median, slowest = seconds[len(seconds) // 2], seconds[-1]
            print(
                f"{len(seconds):6}  uploads {name}: median {1000 * median:.0f} ms,"
                f" p99 {1000 * p99(seconds):.0f} ms, slowest {1000 * slowest:.0f} ms"
            )


def test_nothing_is_lost_doubled_or_reordered_whatever_fails(world):
    tracks = plan(FAULTS or 1, Random(SEED), without=[] if world.disk else ["fill_the_disk"])
    world.open()
    world.endure(tracks, quiet_seconds=40 if FAULTS else 2)
    report(world)
    world.finish()

    assert world.client.repeats["unanswered"], "No fault hit a request."
    wrong = list(Checks(world).all())
    assert not wrong, "\n".join(wrong)
    world.cluster.assert_all_run()
    world.cluster.installation.run("audit")
    print("Nothing was lost, doubled or reordered, and the audit is clean.")
    if FAULTS:
        assert set(world.money_during_faults) == {"credit notes", "debits", "returns", "refunds"}
        assert p99(world.troubled) < MOST_TIMES_SLOWER * p99(world.quiet)


def test_it_goes_red_when_deliveries_are_deleted_outside_the_handlers_transaction(world):
    world.cluster.installation.env["DJANGO_SETTINGS_MODULE"] = "tests.chaos.planted_bug"
    world.open()
    world.endure([["kill_the_workers_inside_a_handler"] * 2], quiet_seconds=0)
    world.traffic.round(progress=1)
    world.cluster.settle()

    assert list(Checks(world).daily_totals())
    world.cluster.installation.run("audit", expect=1)
