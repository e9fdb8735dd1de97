"""As a good client does: the same request until it is answered, and never after that."""

from collections import Counter
from uuid import uuid4

import urllib3

from tests.support.processes import eventually


class Client:
    def __init__(self, web):
        self.web = web
        self.repeats = Counter()

    def post(self, path, body=None, *, key=True, or_else=()):
        """A refusal whose code is in `or_else` gives None."""
        headers = {"Idempotency-Key": str(uuid4())} if key else {}
        if isinstance(body, str):
            options, headers["Content-Type"] = {"body": body}, "text/xml"
        else:
            options = {"json": body}
        response = self._insist("POST", path, headers, **options)
        if response.status >= 300:
            assert response.json()["code"] in or_else, (path, response.json())
            return None
        return response.json()

    def get(self, path):
        response = self._insist("GET", path, {})
        assert response.status == 200, (path, response.data)
        return response

    def list(self, path):
        items, after = [], ""
        while True:
            page = self.get(f"{path}{'&' if '?' in path else '?'}limit=1000{after}").json()
            items += page["items"]
            if not (page["items"] and page["next"]):
                return items
            after = f"&after={page['next']}"

    def _insist(self, method, path, headers, **options):
        headers["Authorization"] = f"Bearer {self.web.token}"

        def answered():
            try:
                response = self.web.page(f"/api/v1{path}", method, headers=headers, **options)
            except urllib3.exceptions.HTTPError:
                self.repeats["unanswered"] += 1
                return None
            assert response.status < 500 or response.status == 503, (path, response.data[:500])
            code = response.json()["code"] if response.status >= 400 else None
            if response.status == 503 or code == "still_running":
                self.repeats[code] += 1
                return None
            return response

        return eventually(answered, seconds=180)
