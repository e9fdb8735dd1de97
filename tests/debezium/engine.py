"""Runs Debezium's engine on the configuration in argv, and prints each message as Kafka gets it.

It has a virtualenv of its own: see `make debezium`.
"""

import json
import sys

import jpype
from pydbzengine import BasePythonChangeHandler, DebeziumEngine

CONFIG = json.loads(sys.argv[1])


def converted(part, topic, schema, value):
    """The engine leaves this to Kafka Connect, which takes the class that is configured."""
    name, options = f"{part}.converter", jpype.java.util.HashMap()
    for key, each in CONFIG.items():
        if key.startswith(f"{name}."):
            options.put(key.removeprefix(f"{name}."), each)
    converter = jpype.JClass(CONFIG[name])()
    converter.configure(options, part == "key")
    return bytes(converter.fromConnectData(topic, schema, value)).decode()


class Printer(BasePythonChangeHandler):
    def handleJsonBatch(self, records):  # noqa: N802
        for record in (each.value() for each in records):
            topic = str(record.topic())
            message = {
                "topic": topic,
                "key": converted("key", topic, record.keySchema(), record.key()),
                "value": converted("value", topic, record.valueSchema(), record.value()),
                "headers": {str(each.key()): str(each.value()) for each in record.headers()},
            }
            print("message", json.dumps(message), flush=True)


DebeziumEngine(CONFIG, Printer(), format="connect").run()
