"""The README and docs/ keep up with the code."""

import re

import pytest
from django.contrib import admin

from kestrel.backoffice.menu import menu_of
from kestrel.settings import page as settings_page
from tests.support.processes import ROOT

DOCS = ROOT / "docs"
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *DOCS.glob("**/*.md")]}
SETTINGS = PAGES[DOCS / "reference/settings.md"]
SOURCE = {
    path: path.read_text("utf-8")
    for package in ("kestrel", "apps")
    for pattern in ("*.py", "*.html")
    for path in (ROOT / package).rglob(pattern)
    if "migrations" not in path.parts
}


def test_the_page_of_settings_is_current():
    assert settings_page.page() == SETTINGS, "Run `make reference`."


def test_it_has_every_setting_that_is_read_and_the_manual_names_no_other():
    listed = set(re.findall(r"^\| `(\w+)` \| \S.* \| \S.* \|$", SETTINGS, re.MULTILINE))
    source = "".join(text for path, text in SOURCE.items() if path.name != "page.py")
    read = re.findall(r'(?:\benv(?:\.\w+)?|os\.environ\.get|getenv)\(\s*"([A-Z_0-9]+)"', source)
    named = re.findall(r'"(KESTREL_[A-Z0-9_]+)"', source)

    assert listed == {*read, *named, "TMPDIR"}
    assert set(re.findall(r"KESTREL_[A-Z0-9_]+", "".join(PAGES.values()))) <= listed


def test_a_setting_without_a_meaning_is_refused(tmp_path):
    file = tmp_path / "bare.py"
    file.write_text('# Of the first.\nA = env.int("A", default=1)\nB = env.int("B", default=2)\n')

    with pytest.raises(ValueError, match="B needs a comment"):
        list(settings_page.settings_in(file))


def test_every_page_is_in_the_sites_menu():
    menu = re.findall(r'"([\w/-]+\.md)"', (ROOT / "zensical.toml").read_text())

    assert sorted(DOCS / name for name in menu) == sorted(PAGES.keys() - {ROOT / "README.md"})


def test_the_readme_and_the_source_point_at_pages_that_exist():
    """`make docs` checks the links among the pages themselves."""
    text = "".join([PAGES[ROOT / "README.md"], *SOURCE.values()])

    paths = set(re.findall(r"docs/[\w/-]+\.\w+", text))

    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_a_way_through_the_admins_menu_leads_to_a_list(staff):
    apps = admin.site.get_app_list(staff.get("/admin/").wsgi_request)
    menu = {(part.name, link.name) for part in menu_of(apps, path="") for link in part.links}
    ways = re.findall(
        r"\*([^*\u203a]+) \u203a ([^*]+)\*", " ".join("".join(PAGES.values()).split())
    )

    assert len(ways) > 20
    assert set(ways) - menu == set()


def test_what_a_how_to_has_you_press_is_in_the_admin():
    how_to = " ".join(text for path, text in PAGES.items() if path.parent.name == "how-to")
    prose = " ".join(re.sub(r"```.*?```|`.*?`|\*\*.*?\*\*", "", how_to, flags=re.DOTALL).split())
    source = "".join(SOURCE.values()).lower()

    labels = set(re.findall(r"\*([^*]+)\*", prose))

    assert len(labels) > 50
    assert [
        each for each in labels if not re.search(f'[">]{re.escape(each.lower())}["<]', source)
    ] == []
