"""The grammar of `kestrel events`."""

from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path

from django.utils import timezone


def instant(text: str) -> datetime:
    """An ISO date or time; local unless it has an offset."""
    given = datetime.fromisoformat(text)
    return given if given.tzinfo else timezone.make_aware(given)


def add_actions(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")

    def add(name: str, help: str, *positional: str) -> ArgumentParser:
        action: ArgumentParser = actions.add_parser(name, help=help, description=help)
        for each in positional:
            action.add_argument(each)
        return action

    add("status", "Show how far behind each subscriber is.")
    add("trace", "Show what became of a subject, correlation id or event id.", "text")
    dead = add("dead", "List dead letters and events being retried, grouped by error.")
    dead.add_argument("--tracebacks", action="store_true")
    retry = add("retry", "Try failed events again.")
    skip = add("skip", "Give up on failed events, and go on with the ones behind them.")
    skip.add_argument("--reason", required=True)
    for action in (dead, retry, skip):
        action.add_argument("ids", nargs="*", type=int, metavar="ID", help="as `dead` lists it")
        action.add_argument("--subscriber")
        action.add_argument("--subject")
        action.add_argument("--error", help="text that the error contains")
        action.add_argument("--all", action="store_true")
    pending = add(
        "skip-pending", "Give up on all that waits for a failing subscriber.", "subscriber"
    )
    pending.add_argument("--reason", required=True)
    pending.add_argument("--before", type=instant, help="only what was published before then")
    add("pause", "Let a subscriber's events wait.", "subscriber")
    add("resume", "Let a paused or failing subscriber go on now.", "subscriber")
    add("drain", "Deliver all that is due, here and now.")

    replay = add("replay", "Go over the past again. No mail or invoice comes of it.", "subscriber")
    way = replay.add_mutually_exclusive_group(required=True)
    way.add_argument("--backfill", action="store_true", help="the events from before it existed")
    way.add_argument("--rebuild", action="store_true", help="its tables, from their source")
    way.add_argument("--dry-run", action="store_true", help="a range of events, rolled back")
    replay.add_argument("--from", dest="start", type=instant, help="for a dry run")
    replay.add_argument("--to", dest="end", type=instant, help="for a dry run")
    replay.add_argument("--subject", help="for a dry run")

    webhook = add("webhook", "Add a webhook, and print its secret.", "name", "url")
    relay = add("relay", "Add a relay to an exchange at KESTREL_RELAY_URL.", "name", "exchange")
    for action in (webhook, relay):
        action.add_argument("--type", action="append", required=True, dest="types")
    kafka = add("kafka", "Add a relay to a topic at KESTREL_KAFKA_URL.", "name", "topic")
    kafka.add_argument("--type", action="append", dest="types", help="without it, every event")
    add("remove", "Remove a webhook, a relay, or a subscriber whose code is gone.", "subscriber")

    add("prune", "Drop handled events that are past their time. A worker does this by itself.")
    schemas = add("schemas", "Write docs/reference/events.md and docs/schemas/ from the code.")
    schemas.add_argument("--check", action="store_true", help="only fail if they are out of date")
    schemas.add_argument("--docs", type=Path, default=Path("docs"), help="the folder")
