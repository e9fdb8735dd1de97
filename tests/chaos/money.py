"""Credit notes, debits, returns and refunds, with a bank that keeps its own count of them."""

from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal

from lxml import etree

from tests.chaos.traffic import HOUSEHOLDS, ZONE
from tests.support import bank
from tests.support.contracts import customer_form

FORMER_CUSTOMER = "C-99"  # owes nothing, so its goodwill is always there to be refunded
GOODWILL = Decimal("5.00")


class Money:
    def __init__(self, client, chance):
        self.client = client
        self.chance = chance
        self.done = Counter()
        self.batches = {"collections": [], "refunds": []}
        self.credit_notes = []
        self.returned = Counter()
        # What each customer's balance has changed by, other than through invoices.
        self.moved = Counter()
        self._at_the_bank = Decimal("1000.00")

    def set_up(self):
        self.client.web.post("/customers", customer_form(id=FORMER_CUSTOMER))

    def round(self):
        self.collect()
        self.credit()
        self.refund()

    def credit(self):
        invoices = self.client.list(f"/invoices?contract=CT-{self.chance.choice(HOUSEHOLDS)}")
        standing = [each for each in invoices if not (each["credits"] or each["creditedBy"])]
        for invoice in standing[-1:]:
            path = f"/invoices/{invoice['number']}/credit-note"
            # A bill run may have built on it since.
            if note := self.client.post(path, {"reason": "Chaos"}, or_else=["cannot_credit"]):
                self.credit_notes.append(note["number"])
                self.done["credit notes"] += 1

    def collect(self):
        body = {"collectOn": f"{datetime.now(ZONE).date() + timedelta(days=30)}"}
        made = self.client.post("/collections", body, or_else=["nothing_to_collect"])
        if made:
            debits = self._execute("collections", made["id"], "debits", "pain008", sign=1)
            debit = self.chance.choice(debits)
            amount = Decimal(debit["amount"])
            self._report(-amount, end_to_end_id=debit["endToEndId"], returned="AM04")
            self.moved[debit["customer"]] += amount
            self.returned[debit["invoice"]] += 1
            self.done["returns"] += 1

    def refund(self):
        body = {"amount": f"{GOODWILL}", "reason": "Chaos"}
        self.client.post(f"/customers/{FORMER_CUSTOMER}/goodwill", body)
        self.moved[FORMER_CUSTOMER] -= GOODWILL
        for each in self.client.list("/credit-balances"):
            body = {"customers": [each["customer"]]}
            if made := self.client.post("/refunds", body, or_else=["cannot_refund"]):
                self._execute("refunds", made["id"], "transfers", "pain001", sign=-1)

    def _execute(self, kind, id, orders, file, *, sign):
        """The bank moves the amounts in the file, and books them as one batch."""
        self.batches[kind].append(id)
        sent = bank.Sent(etree.fromstring(self.client.get(f"/{kind}/{id}/{file}").data))
        amounts = dict(zip(sent.end_to_end_ids, map(Decimal, sent.amounts), strict=True))
        self.client.post(f"/{kind}/{id}/sent")
        listed = self.client.list(f"/{kind}/{id}/{orders}")
        self._report(sign * sum(amounts.values()), batch=id)
        for order in listed:
            self.moved[order["customer"]] -= sign * amounts[order["endToEndId"]]
        self.done["debits" if sign > 0 else "refunds"] += len(listed)
        return listed

    def _report(self, amount, **details):
        """Without a key: a statement that is sent twice must count once by itself."""
        entry = bank.entry(amount, on=f"{datetime.now(ZONE).date()}", **details)
        statement = bank.statement(entry, opening=self._at_the_bank)
        assert self.client.post("/bank-statements", statement, key=False)["unmatched"] == 0
        self._at_the_bank += amount
