"""The manual as `make docs` builds it."""

import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from lxml import html

from tests.support.processes import ROOT

pytestmark = pytest.mark.system


def build(folder):
    shutil.copy(ROOT / "zensical.toml", folder)
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "docs", folder / "docs")
    done = build(folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "site"


def test_a_broken_link_or_anchor_fails_the_build(tmp_path):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    (tmp_path / "docs/tutorial.md").write_text("# Broken\n\n[A](gone.md) [B](index.md#gone)\n")

    done = build(tmp_path)

    assert done.returncode != 0
    assert "page does not exist" in done.stderr
    assert "anchor does not exist" in done.stderr


def test_no_page_loads_from_another_host_or_shows_raw_markdown(site):
    for file in site.rglob("*.html"):
        page = html.parse(file)
        assert [url for url in page.xpath("//@src | //link/@href") if "//" in url] == [], file
        text = "".join(page.xpath("//article//text()[not(ancestor::code)]"))
        assert [mark for mark in ("|---", "](", "```", "**", "\n- ") if mark in text] == [], file


def test_searching_for_a_dutch_word_finds_the_glossary_and_asks_no_other_host(site, chromium):
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address, outside = f"http://127.0.0.1:{server.server_port}/", []
        context = chromium.new_context()
        context.route(
            lambda url: not url.startswith(address),
            lambda route: outside.append(route.request.url) or route.abort(),
        )
        page = context.new_page()

        page.goto(address)
        page.locator(".md-search__button").click()
        page.get_by_role("combobox").fill("termijnbedrag")
        page.locator("a[href*='glossary/'][href*='termijnbedrag']").first.wait_for()

        context.close()
        server.shutdown()
    assert outside == []
