from django.contrib.auth.models import User
from django.db import connection, transaction

from tests.support.database import in_thread


def ask(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchone()[0]


def test_new_connections_have_no_jit_and_cannot_idle_in_a_transaction(db):
    assert in_thread(lambda: ask("SHOW jit")).result() == "off"
    assert in_thread(lambda: ask("SHOW idle_in_transaction_session_timeout")).result() == "2min"


def test_a_cursor_stays_on_the_server_only_inside_a_transaction(db):
    User.objects.bulk_create(User(username=name) for name in "abc")

    def cursors_while_iterating():
        return {ask("SELECT count(*) FROM pg_cursors") for _ in User.objects.iterator(2)}

    assert cursors_while_iterating() == {0}
    with transaction.atomic():
        assert cursors_while_iterating() == {1}
