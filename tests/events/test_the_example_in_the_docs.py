import re

from django.core.management import call_command

from kestrel.events import monitoring
from tests.events.sample import scrape
from tests.support.bus import drain
from tests.support.metering import reading
from tests.support.processes import ROOT


def test_it_adds_a_subscriber_in_ten_lines(api, subscribe, monkeypatch):
    example = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/reference/bus.md").read_text(), re.DOTALL
    )[1]
    assert ("kestrel_estimates_received_total",) not in scrape(api)
    monkeypatch.setattr(monitoring, "SOURCES", list(monitoring.SOURCES))
    exec(example, {"__name__": "reports.subscribers"})
    call_command("migrate", verbosity=0)

    estimates = reading("2026-10-06T02:15:00+02:00", [0.1, 0.2]) | {"quality": "estimated"}
    api.post("/readings", [estimates, reading("2026-10-06T03:00:00+02:00", 0.3)], expect=200)
    drain()

    assert scrape(api)["kestrel_estimates_received_total",] == 2
    assert len([line for line in example.splitlines() if line]) <= 10
