"""The README and docs/ keep up with the code."""

import re

from tests.support.processes import ROOT

PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}


def test_every_setting_is_described_and_none_that_is_gone():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("kestrel/**/*.py"))
    read = set(re.findall(r'"(KESTREL_[A-Z0-9_]+)"', source))

    assert set(re.findall(r"KESTREL_[A-Z0-9_]+", "".join(PAGES.values()))) == read


def test_links_lead_to_a_file_and_the_readme_lists_every_page():
    targets = {
        path: {(path.parent / link).resolve() for link in re.findall(r"\]\(([\w./-]+)[#)]", text)}
        for path, text in PAGES.items()
    }

    assert [each for found in targets.values() for each in found if not each.exists()] == []
    assert PAGES.keys() - targets[ROOT / "README.md"] == {ROOT / "README.md"}
