"""A real browser. A test that asks for `page` runs at the width of a phone and of a desktop."""

import shutil

import pytest
from django.db import connections

SCREENS = {
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"},
    "desktop": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
}
NO_TRAFFIC_OF_ITS_OWN = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or pytest.fail("Install Chromium to run the browser tests.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop on this thread, which Django mistakes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(
            executable_path=program, args=[*NO_TRAFFIC_OF_ITS_OWN, "--disable-gpu"]
        )
        # For the same reason it has opened a connection that is out of reach once the loop ends.
        connections.close_all()


@pytest.fixture(params=SCREENS)
def page(request, chromium, live_server, db, clock):
    """Fails the test on an error in the console, and on a request to a host not in `page.hosts`."""
    context = chromium.new_context(
        base_url=live_server.url, locale="en-GB", **SCREENS[request.param]
    )
    page, faults = context.new_page(), []
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.hosts = (live_server.url,)
    page.on("request", lambda r: r.url.startswith(page.hosts) or faults.append(r.url))
    yield page
    context.close()
    assert not faults


def assert_usable(page):
    """No serious finding by axe-core, and nothing that makes the page scroll sideways."""
    from axe_playwright_python.sync_playwright import Axe

    # Preloading asks for a style sheet's imports at the page's address, where they are not.
    options = {"resultTypes": ["violations"], "preload": False}
    findings = [
        (finding["id"], [node["html"] for node in finding["nodes"]])
        for finding in Axe().run(page, options=options).response["violations"]
        if finding["impact"] in ("serious", "critical")
    ]
    assert not findings, (page.url, findings)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
