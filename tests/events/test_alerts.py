import re
import subprocess
from pathlib import Path

import pytest

from tests.events.sample import BellRang, Flaky, deliver, ring, scrape
from tests.support.brokers import program
from tests.support.processes import ROOT

RULES = (ROOT / "docs/alerts.yml").read_text()


def promtool(*arguments, text=None):
    command = [program("promtool"), *arguments]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.system
def test_each_alert_fires_when_it_should_and_no_sooner():
    promtool("test", "rules", Path(__file__).with_name("alert_cases.yml"))


@pytest.mark.system
def test_the_metrics_follow_prometheus_s_conventions(api, subscribe):
    subscribe("notes", Flaky("a1"), to=[BellRang])
    ring("a1", "b1")
    deliver()

    promtool("check", "metrics", text=api.client.get("/metrics").text)


def test_the_rules_use_only_figures_that_a_new_installation_reports(api):
    assert set(re.findall(r"kestrel_\w+", RULES)) <= {name for name, *_ in scrape(api)}


def test_the_runbooks_know_every_alert():
    runbooks = (ROOT / "docs/how-to/runbooks.md").read_text()

    assert set(re.findall(r"alert: (\w+)", RULES)) == set(re.findall(r"`(Kestrel\w+)`", runbooks))
