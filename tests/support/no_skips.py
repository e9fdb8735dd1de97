"""In CI a skipped test is a failed one: it would hide a package that is not installed."""

import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped tests: {report.longrepr}"
    return report


pytest_make_collect_report = pytest_runtest_makereport
