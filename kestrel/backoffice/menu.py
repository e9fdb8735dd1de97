"""The admin's menu: lists grouped by the work that they are for, whichever app has them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# An entry is `app.model`, or `app` for the rest of that app's lists.
SECTIONS = {
    "Customers": ["contracts.customer", "contracts.contract", "contracts.connection",
                  "contracts.move", "mail"],
    "Desk": ["desk.note", "desk.letter", "desk.printrun", "desk.arrears", "desk"],
    "Market": ["switching.signup", "switching.marketrequest", "switching.marketnotice",
               "switching"],
    "Metering": ["metering.finding", "metering.point", "meter_files", "metering", "final_readings",
                 "p4"],
    "Billing": ["billing.invoice", "billing.billrun", "billing.hold", "billing"],
    "Prices": ["contracts.product", "market", "contracts", "billing.taxrow", "fuel_mix"],
    "Energy sharing": ["sharing.sharinggroup", "sharing"],
    "Payments": ["collection.debtor", "collection.collection", "collection.refundbatch",
                 "collection.order", "collection.onlinepayment", "collection"],
    "Books": ["reports", "ledger"],
    "Your own": ["brand", "previews"],
    "Going live": ["takeover", "backoffice"],
    "Events": ["events.subscription", "events", "sagas"],
    "Access": ["auth.user", "auth", "access"],
}  # fmt: skip
ORDER = [entry for entries in SECTIONS.values() for entry in entries]


@dataclass(frozen=True)
class Link:
    name: str
    url: str
    is_current: bool


@dataclass(frozen=True)
class Section:
    name: str
    links: list[Link]

    @property
    def is_current(self) -> bool:
        return any(link.is_current for link in self.links)


def menu_of(apps: Sequence[Mapping[str, Any]], *, path: str) -> list[Section]:
    """From Django's list of the apps that someone may see. An unknown app gets its own section."""
    placed: dict[str, list[tuple[int, Link]]] = {name: [] for name in SECTIONS}
    for app in apps:
        for page in app["models"]:
            if url := page["admin_url"]:
                label = page["model"]._meta.label_lower
                entry = label if label in ORDER else app["app_label"]
                section = next((k for k, v in SECTIONS.items() if entry in v), app["name"])
                link = Link(page["name"], url, path.startswith(url))
                placed.setdefault(section, []).append(([*ORDER, entry].index(entry), link))
    return [
        Section(name, [link for _, link in sorted(links, key=lambda each: each[0])])
        for name, links in placed.items()
        if links
    ]
