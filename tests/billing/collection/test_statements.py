import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from lxml import etree

from apps.billing.collection.models import BankLine
from apps.billing.collection.operations import list_account
from tests.support.api import Api
from tests.support.bank import Bank, Entry, detail, entry, statement
from tests.support.billing import add_supplier
from tests.support.contracts import add_customer
from tests.support.database import at_once
from tests.support.ledger import balance, book, faults

TOTALS = ("entries", "credit", "debit", "matched", "unmatched", "duplicates")


def totals(outcome):
    return tuple(outcome[name] for name in TOTALS)


def sample(reference, name):
    """Its account is listed as the supplier's."""
    path = reference / "data/bank" / name
    list_account("".join(etree.parse(path).find(".//{*}Acct/{*}Id").itertext()).split()[0])
    return path.read_bytes()


def test_ings_statement_has_nine_entries_and_two_returns(bank, reference):
    xml = sample(reference, "ing_example.xml")
    assert totals(bank.upload(xml)) == (9, "990.00", "385.00", 0, 9, 0)
    returns = BankLine.objects.filter(is_return=True).values_list("return_code", "amount")
    assert dict(returns) == {"AC04": 125, "MD06": -30}
    assert totals(bank.upload(xml)) == (9, "990.00", "385.00", 0, 0, 9)
    assert faults() == []


def test_abn_amros_statement_is_read_although_it_breaks_the_schema(bank, reference):
    xml = sample(reference, "abn_amro_example.xml")
    assert totals(bank.upload(xml)) == (13, "28.00", "928.00", 0, 13, 0)
    assert BankLine.objects.count() == 8 + (10 + 2 + 1 + 7 + 1)
    assert faults() == []


def test_staff_are_told_that_the_balances_of_the_version_08_sample_do_not_add_up(bank, reference):
    outcome = bank.upload(sample(reference, "genkgo_v8.xml"))
    assert totals(outcome) == (1, "8.85", "0.00", 0, 1, 0)
    assert "do not add up" in outcome["warnings"][0]
    assert BankLine.objects.get().name == "NAME NAME"


def test_the_statements_of_these_tests_fit_the_schema(reference):
    xml = statement(
        entry("-1.00", end_to_end_id="E", iban="NL20INGB0001234567", text="T", returned="MD06"),
        entry("2.00", batch="B", details=[detail("2.00")]),
    )
    schema = etree.XMLSchema(file=reference / "data/schemas/camt.053.001.02.xsd")
    schema.assertValid(etree.fromstring(xml.encode()))


def test_version_08_is_read_and_an_entry_that_is_not_booked_yet_is_left_out(api, bank, payer):
    booked, pending = entry("5.00", text="N-1001"), entry("7.00", text="N-1001")
    book("N-1001", "30.00")
    xml = statement(booked, Entry(0, pending.on, pending.xml.replace("BOOK", "PDNG")))
    xml = xml.replace("001.02", "001.08").replace("<Sts>", "<Sts><Cd>")
    outcome = bank.upload(xml.replace("</Sts>", "</Cd></Sts>"))
    assert (outcome["entries"], outcome["warnings"], balance(api)) == (1, [], "25.00")


@pytest.mark.parametrize("reference_of_both", ["SAME", ""])
def test_two_payments_that_are_alike_both_count_once(api, bank, payer, reference_of_both):
    book("N-1001", "30.00")
    xml = statement(*[entry("10.00", text="N-1001", reference=reference_of_both)] * 2)
    assert [bank.upload(xml)["duplicates"] for _ in range(2)] == [0, 2]
    assert balance(api) == "10.00"


def test_a_batch_is_the_same_with_and_without_its_details(bank):
    details = [detail("60.00", text="one"), detail("40.00", text="two")]
    bank.upload(statement(entry("100.00", batch="B", reference="R", details=details)))
    assert bank.upload(statement(entry("100.00", batch="B", reference="R")))["duplicates"] == 1


def test_one_statement_uploaded_twice_at_once_is_booked_once(api, bank, payer):
    book("N-1001", "30.00")
    xml = statement(entry("10.00", text="N-1001"))
    outcomes = at_once(lambda: bank.upload(xml), lambda: bank.upload(xml))
    assert sorted(outcome["duplicates"] for outcome in outcomes) == [0, 1]
    assert balance(api) == "20.00"


WINDOWS = st.tuples(st.integers(0, 4), st.integers(1, 3)).map(lambda w: (w[0], min(sum(w), 5)))


@hypothesis_settings(max_examples=8)
@given(st.lists(WINDOWS, max_size=3).flatmap(lambda w: st.permutations([(0, 2), (2, 5), *w])))
def test_overlapping_statements_in_any_order_book_each_entry_once(
    db, clock, reset_database, windows
):
    reset_database()
    api = Api()
    add_supplier(api)
    add_customer(api)
    book("N-1001", "100.00")
    entries = [entry(2**n, on=f"2026-10-0{n + 1}", text="N-1001") for n in range(5)]
    for start, end in windows:
        Bank(api).upload(statement(*entries[start:end], opening=2**start))
    assert (balance(api), faults()) == ("69.00", [])


def test_a_missing_statement_shows_until_it_is_imported(bank):
    bank.upload(statement(entry("10.00", on="2026-10-01"), opening="0.00"))
    [warning] = bank.upload(statement(entry("5.00", on="2026-10-03"), opening="17.00"))["warnings"]
    assert "closes at 22.00, but the ledger has 15.00" in warning
    assert faults() == [warning]
    bank.upload(statement(entry("7.00", on="2026-10-02"), opening="10.00"))
    assert faults() == []


def test_the_audit_finds_a_queue_that_left_the_ledger(bank):
    bank.report(entry("10.00"))
    BankLine.objects.update(match=BankLine.Match.STAFF)
    assert faults() == ["The unmatched payments add up to 0.00, but the ledger has 10.00."]


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        (">7.25<", ">7,25<", "'7,25' is no amount"),
        (">7.25<", ">7.255<", "'7.255' is no amount"),
        (">7.25<", ">-7.25<", "'-7.25' is no amount"),
        ('"EUR">7.25', '"USD">7.25', "in USD"),
        ("<BookgDt><Dt>2026-10-20", "<BookgDt><Dt>20-10-2026", "'20-10-2026' is no date"),
        ("CRDT", "C", "CRDT or DBIT"),
        ("BkToCstmrStmt", "BkToCstmrAcctRpt", "no camt.053"),
        ("<?xml", ":20:940S", "not as MT940"),
        ("</Document>", "", "not well-formed"),
    ],
)
def test_a_damaged_statement_is_refused_whole_with_the_cause(bank, good, bad, cause):
    xml = statement(entry("1.00"), entry("7.25"))
    assert cause in bank.upload(xml.replace(good, bad), expect=422)["detail"]
    assert not BankLine.objects.exists()


def test_the_command_imports_the_files_that_it_can(bank, tmp_path, capsys):
    (tmp_path / "good.xml").write_text(statement(entry("1.00")))
    with pytest.raises(CommandError, match=r"missing\.xml cannot be read"):
        call_command("statements", tmp_path / "missing.xml", tmp_path / "good.xml")
    assert "Entries: 1 (credit 1.00, debit 0.00)" in capsys.readouterr().out
