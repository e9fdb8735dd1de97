"""Forms, sent as a browser sends them: with all that the page holds."""

from lxml import html


class OpenForm:
    """A page's form, which stays open while other things happen."""

    def __init__(self, client, url, response=None):
        self.client, self.url = client, url
        self.response = response or client.get(url)
        assert self.response.status_code == 200, self.response.status_code
        self.page = html.fromstring(self.response.text)
        self.form = self.page.xpath("//main//form[@method='post']")[0]
        self.values = dict(self.form.form_values())

    @property
    def text(self):
        return " ".join(self.page.text_content().split())

    def send(self, **typed):
        """A value of None unticks a box."""
        values = self.values | {"_confirmed": "1"} | typed
        return self.client.post(self.url, {k: v for k, v in values.items() if v is not None})

    def comes_back(self, **typed):
        return OpenForm(self.client, self.url, self.send(**typed))

    def agree(self):
        return self.send(_agreed=self.form.inputs["_agreed"].get("value"))

    def send_anyway(self, **typed):
        """And says yes, if it asks."""
        answer = self.send(**typed)
        is_asked = answer.status_code == 200 and "_agreed" in answer.text
        return OpenForm(self.client, self.url, answer).agree() if is_asked else answer
