import pytest
from cloudevents.core.bindings.http import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent

from apps.metering.events import ReadingReceived
from tests.support.bus import published
from tests.support.metering import reading, stored, upload

DAY = "2026-10-05"
TYPE = "com.example.kestrel.reading.received"
BATCH = "application/cloudevents-batch+json"


def event(id, kwh, **attributes):
    return {
        "specversion": "1.0",
        "type": TYPE,
        "source": "/meters/1",
        "id": id,
        "data": reading(DAY, kwh),
        **attributes,
    }


def send(api, *events, expect=200):
    return api.post("/readings", list(events), content_type=BATCH, expect=expect).json()


@pytest.mark.parametrize("mode", [to_structured_event, to_binary_event])
def test_what_the_cloudevents_sdk_sends_is_the_same_event_in_every_mode(api, mode):
    attributes = {
        "type": TYPE,
        "source": "/meters/1",
        "id": "één 1",
        "datacontenttype": "application/json",
    }
    message = mode(CloudEvent(attributes, reading(DAY, 0.42)))
    content_type = message.headers.pop("content-type")

    answer = api.post("/readings", message.body, content_type=content_type, headers=message.headers)

    assert answer.json()["accepted"] == 1
    assert send(api, event("één 1", 9))["duplicates"] == 1
    assert stored(DAY).values[0] == 420


def test_a_quoted_header_is_unquoted_and_then_percent_decoded(api):
    def post(id, **options):
        values = {"specversion": '"1.0"', "type": f'"{TYPE}"', "source": '"/meters/1"', "id": id}
        headers = {f"ce-{name}": value for name, value in values.items()}
        return api.post("/readings", reading(DAY, 0.42), headers=headers, **options)

    assert post(r'"a \"b\" %22%C3%A9%2541"').json()["accepted"] == 1
    assert send(api, event('a "b" "é%41', 9))["duplicates"] == 1
    assert "not UTF-8" in post("%C0%A0", expect=422).text


def test_an_event_seen_before_has_no_effect_even_after_a_correction(api):
    send(api, event("1", [0.4, 0.4]))
    upload(api, DAY, 0.3)

    assert send(api, event("1", [0.4, 0.4]))["duplicates"] == 2
    assert stored(DAY).values[0] == 300
    assert len(published(ReadingReceived)) == 2


def test_the_same_id_from_another_source_is_another_event(api):
    answer = send(api, event("1", 0.4), event("1", 0.9), event("1", 0.5, source="/meters/2"))

    assert (answer["accepted"], answer["duplicates"], answer["corrected"]) == (1, 1, 1)


def test_the_time_of_an_event_is_when_its_reading_was_recorded(api):
    send(api, event("1", 0.4, time=f"{DAY}T11:00:00Z"))

    assert send(api, event("2", 0.5, time=f"{DAY}T10:00:00Z"))["ignored"] == 1


def test_a_rejected_event_can_be_mended_and_sent_again(api):
    send(api, event("1", -1), expect=422)

    assert send(api, event("1", 1))["accepted"] == 1


@pytest.mark.parametrize(
    "wrong", [{"specversion": "0.3"}, {"type": "other"}, {"id": ""}, {"data": None}]
)
def test_an_event_that_is_no_reading_is_rejected_alone(api, wrong):
    answer = send(api, event("1", 1) | wrong, event("2", 2), expect=207)

    assert next(iter(wrong)) in answer["rejected"][0]["detail"]
    assert stored(DAY).values[0] == 2000
