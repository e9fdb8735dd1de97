import gettext
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.bus import drain
from tests.support.contracts import add_household
from tests.support.metering import upload
from tests.support.portal import document, logged_in, text_of
from tests.support.processes import ROOT

CATALOGUE = Path("kestrel/locale/nl/LC_MESSAGES/django.po")


@pytest.mark.parametrize(
    ("chosen", "browser", "shown"),
    [
        (..., "", "en"),
        (..., "de", "en"),
        (..., "nl-BE", "nl"),
        ("nl", "en", "nl"),
        ("en", "nl", "en"),
    ],
)
def test_the_language_is_the_customers_or_else_the_browsers_or_else_english(
    api, chosen, browser, shown
):
    add_household(api, customer={"language": chosen})

    page = logged_in().get("/", headers={"Accept-Language": browser})

    assert document(page).get("lang") == shown


def test_the_switch_gives_dutch_words_numbers_and_dates(api):
    add_household(api, customer={"language": "en"})
    upload(api, "2026-10-05T02:15:00+02:00", 1.42)
    drain()
    client = logged_in()

    said = text_of(client.post("/language/", {"language": "nl", "next": "/usage/"}, follow=True))

    assert "Verbruik tot 02:30 op 5 oktober 2026" in said
    assert "1,420 kWh" in said
    assert "Kosten € " in said


def test_a_saved_preference_outranks_the_switch_and_reaches_invoices(api):
    add_household(api)
    client = logged_in()
    client.post("/language/", {"language": "nl"})

    page = client.post("/account/preferences/", {"language": "en"}, follow=True)

    assert "Your preferences are saved" in text_of(page)
    assert api.get("/customers/C-1").json()["language"] == "en"


def translations(compiled):
    with compiled.open("rb") as file:
        return {
            text: dutch for text, dutch in gettext.GNUTranslations(file)._catalog.items() if text
        }


@pytest.mark.system
def test_the_compiled_dutch_catalogue_is_complete_and_not_stale(tmp_path):
    """To mend it: `make messages`."""
    for package in ("apps", "kestrel"):
        shutil.copytree(ROOT / package, tmp_path / package)
    shutil.copy(ROOT / "manage.py", tmp_path)
    extract = [sys.executable, "manage.py", "makemessages", "-l", "nl", "--no-obsolete"]
    subprocess.run(extract, cwd=tmp_path, check=True)
    fresh = tmp_path / "fresh.mo"
    compile_ = ["msgfmt", "--check-format", "--statistics", "-o", fresh, tmp_path / CATALOGUE]
    counts = subprocess.run(compile_, capture_output=True, text=True, check=True).stderr

    assert "untranslated" not in counts
    assert "fuzzy" not in counts
    assert translations(fresh) == translations((ROOT / CATALOGUE).with_suffix(".mo"))
