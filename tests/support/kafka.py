"""librdkafka's mock cluster, in a process of its own so that it can hang and die."""

import signal
import subprocess
import sys

MOCK = """
import sys
from confluent_kafka import Producer
host = Producer({"test.mock.num.brokers": 3, "log_level": 0})
print(",".join(f"{x.host}:{x.port}" for x in host.list_topics(timeout=60).brokers.values()))
sys.stdin.read()
"""


class MockKafka:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, "-uc", MOCK], **pipes)
        self.url = f"kafka://{self.process.stdout.readline().strip()}"

    def hang(self):
        self.process.send_signal(signal.SIGSTOP)

    def go_on(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        with self.process:
            self.process.kill()
