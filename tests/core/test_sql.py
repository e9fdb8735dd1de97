from datetime import UTC, date, datetime
from uuid import uuid4

import psycopg
import pytest
from django.contrib.auth.models import User
from django.db import DatabaseError, connection
from hypothesis import example, given
from hypothesis import strategies as st

from kestrel.core import sql
from kestrel.core.health import outage_behind

pytestmark = pytest.mark.usefixtures("db")


@given(st.lists(st.none() | st.text(st.characters(codec="utf-8", min_codepoint=1))))
@example(["NULL", None, "", " a ", 'b","c', "\\", "{d}", "[e]", "f\ng"])
def test_any_text_in_a_list_arrives_as_it_is(texts):
    assert sql.run("SELECT %(texts)s::text[]", texts=texts) == [(texts,)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("bigint", [None, -1, 871687120000000011]),
        ("bool", [True, False, None]),
        ("date", [date(2026, 10, 25)]),
        ("timestamptz", [datetime(2026, 10, 25, 0, 30, 0, 1, UTC), None]),
        ("uuid", [None, uuid4()]),
        ("bytea", [b"\0\\", b""]),
    ],
)
def test_other_values_in_a_list_arrive_as_they_are(kind, values):
    assert sql.run(f"SELECT %(values)s::{kind}[]", values=values) == [(values,)]


def test_a_connection_that_ends_right_after_a_commit_is_an_outage_and_a_bad_statement_is_not():
    with pytest.raises(DatabaseError) as ended, connection.wrap_database_errors:
        raise psycopg.InternalError("received 2 results from command 'COMMIT'")
    with pytest.raises(DatabaseError) as mistaken:
        sql.run("DO $$ BEGIN RAISE SQLSTATE 'XX000'; END $$")

    assert (outage_behind(ended.value).status, outage_behind(mistaken.value)) == (503, None)


def test_a_row_without_columns_is_still_a_row(db):
    assert (sql.run("SELECT WHERE true"), sql.run("SELECT WHERE false")) == ([()], [])


@pytest.mark.parametrize("odd", ["NULL", "a,b", "{é}", " ", "100%s", "it's", 'a"b', "a\\b"])
def test_many_keys_find_their_own_rows_and_no_others(db, odd):
    names = [odd, *map(str, range(2 * sql.FEW))]
    User.objects.bulk_create(User(username=name) for name in [*names, "a", "b"])

    found = User.objects.filter(username__in=sql.one_of(names))

    assert {user.username for user in found} == set(names)
