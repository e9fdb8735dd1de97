"""The market, which answers everything twice, and the newcomers whom it is asked about.

Their supply lies ahead, so they add no invoices to those that the other checks work out.
"""

from datetime import datetime, timedelta

from tests.chaos.traffic import ZONE
from tests.support.contracts import address, ean_of
from tests.support.switching import signup_form

TODAY = datetime.now(ZONE).date()
ASKED, AGREED, LEAVES, LEFT = (f"{TODAY + timedelta(days)}" for days in (60, 62, 120, 125))

# What happens to a newcomer; their status, the ends of their contracts, and requests taken back.
STORIES = {
    "stays": ("confirmed", [None], 0),
    "is rejected": ("rejected", [], 0),
    "withdraws": ("canceled", [], 1),
    "leaves": ("confirmed", [LEFT], 0),
    "may not leave": ("confirmed", [None], 0),
    "is lost": ("confirmed", [LEAVES], 0),
    "is nearly lost": ("confirmed", [None], 0),
}
MOST_NEWCOMERS = 20 * len(STORIES)


class Market:
    def __init__(self, client, chance):
        self.client, self.chance = client, chance
        self.newcomers = {}  # by EAN: their story, and their sign-up
        self._unfinished = []

    def round(self):
        if len(self.newcomers) < MOST_NEWCOMERS:
            for story in STORIES:
                self._sign_up(story)
        self.go_on()

    def go_on(self):
        """Answers what is open, and takes each story a step on. Returns whether it did anything."""
        waiting = self.client.list("/market-requests?status=open")
        for request in self.chance.sample(waiting * 2, 2 * len(waiting)):
            self._answer(request)
        told = [ean for ean in self._unfinished if self._tell_the_rest(ean)]
        self._unfinished = [ean for ean in self._unfinished if ean not in told]
        return bool(waiting or told)

    def faults(self):
        requests = self.client.list("/market-requests")
        if len(self.client.list("/signups")) != len(self.newcomers):
            yield "Sign-ups are lost or doubled."
        for ean, (story, id) in self.newcomers.items():
            contracts = self.client.list(f"/contracts?ean={ean}")
            own = [each for each in requests if each["ean"] == ean]
            found = (
                self.client.get(f"/signups/{id}").json()["status"],
                [each["to"] for each in contracts],
                sum(bool(each["reverses"]) for each in own),
            )
            if found != STORIES[story] or any(each["from"] != AGREED for each in contracts):
                yield f"The newcomer at {ean}, who {story}, has {found}: {contracts}"
            if len({each["kind"] for each in own}) < len(own):
                yield f"The market was asked twice about {ean}: {own}"

    def _sign_up(self, story):
        number = 1000 + len(self.newcomers)
        form = signup_form(
            {"product": "single", "instalment": "100"},
            customer={"email": f"n{number}@example.com", "mandateSignedOn": f"{TODAY}"},
            address=address(number=f"{number}"),
            from_=ASKED,
        )
        self.newcomers[ean_of(number)] = story, self.client.post("/signups", form)["id"]
        self._unfinished.append(ean_of(number))

    def _answer(self, request):
        path, answer = f"/market-requests/{request['id']}", {"dossier": f"D-{request['id']}"}
        story, _ = self.newcomers.get(request["ean"], ("", ""))
        if (story, request["on"]) in [("is rejected", ASKED), ("may not leave", LEAVES)]:
            self.client.post(f"{path}/reject", {"code": "201", "reason": "No"}, key=False)
            return
        if request["kind"] == "find_ean":
            answer["ean"] = ean_of(int(request["address"]["number"]))
        elif story:
            answer["on"] = {ASKED: AGREED, LEAVES: LEFT}.get(request["on"], request["on"])
        self.client.post(f"{path}/confirm", answer, key=False)

    def _tell_the_rest(self, ean):
        story, id = self.newcomers[ean]
        signup = self.client.get(f"/signups/{id}").json()
        if signup["status"] == "requested":
            return False
        if story == "withdraws":
            self.client.post(f"/signups/{id}/cancel")
        elif story in ("leaves", "may not leave"):
            self.client.post(f"/contracts/{signup['contracts'][0]}/end", {"on": LEAVES})
        kinds = {"is lost": ["loss"], "is nearly lost": ["loss", "loss_withdrawn"]}.get(story, [])
        for kind in self.chance.sample(kinds * 2, 2 * len(kinds)):
            notice = {"kind": kind, "ean": ean, "dossier": f"L-{ean}", "on": LEAVES}
            self.client.post("/market-notices", notice, key=False)
        return True
