"""In CI a skipped test is a failed one: it would hide a package that is not installed.

Only the outside files may be absent, as they are beside a stranger's clone.
"""

import os

import pytest

from tests.support.reference import ABSENT


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and ABSENT not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped tests: {report.longrepr}"
    return report


pytest_make_collect_report = pytest_runtest_makereport
