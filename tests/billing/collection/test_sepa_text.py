import re

from hypothesis import given
from hypothesis import strategies as st

from apps.billing.collection.sepa.text import sepa_id, sepa_text

ALLOWED = r"[A-Za-z0-9/?:().,'+ -]"


@given(st.text())
def test_any_name_ends_up_within_the_character_set(name):
    assert re.fullmatch(f"{ALLOWED}{{1,70}}", sepa_text(name, longest=70))


def test_a_valid_id_is_kept_and_others_become_valid_and_stay_apart():
    assert sepa_id("M-2026/1") == "M-2026/1"
    ids = list(map(sepa_id, ["M-1", "M_1", "M#1", "/M1", "M//1", "9" * 35 + "1", "9" * 35 + "2"]))
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch("[A-Z0-9-]{1,35}", each) for each in ids)
