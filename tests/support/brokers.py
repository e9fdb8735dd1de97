"""Redis and RabbitMQ from the system's packages, on free loopback ports. Both start empty."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

import pytest

from tests.support.processes import Process, free_port, listens


def program(name, *places):
    """Debian keeps some programs off an ordinary user's PATH."""
    path = os.pathsep.join([*places, os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed.")


class Broker:
    """After `close`, `start` brings it back at the same address, without its messages."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self._processes = []

    @property
    def pid(self):
        return self._processes[-1].popen.pid

    def start(self):
        self._launch(Path(mkdtemp(dir=self.folder)))
        self._processes[-1].wait_until(lambda: listens(self.port), seconds=300)
        return self

    def close(self):
        while self._processes:
            self._processes.pop().kill()

    def _run(self, *command, **options):
        self._processes.append(Process(command, log=self.folder / "broker.log", **options))


class Redis(Broker):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def _launch(self, data):
        self._run(program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, cwd=data)


class RabbitMQ(Broker):
    @property
    def url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}//"

    def _launch(self, data):
        # The script in /usr/sbin would switch to the system's account and its folders.
        server = program("rabbitmq-server", "/usr/lib/rabbitmq/bin")
        # Erlang's port mapper is started here, since the one that it starts itself stays for ever.
        mapper_port = free_port()
        self._run(program("epmd"), "-address", "127.0.0.1", "-port", mapper_port)
        settings = {
            "NODENAME": "test@localhost",
            "NODE_IP_ADDRESS": "127.0.0.1",
            "NODE_PORT": self.port,
            "DIST_PORT": free_port(),
            "MNESIA_BASE": data,
            "LOGS": "-",
            "LOG_BASE": data,
            "CONF_ENV_FILE": data / "none",
            "CONFIG_FILE": data / "rabbitmq",
            "ENABLED_PLUGINS_FILE": data / "plugins",
            "SERVER_ADDITIONAL_ERL_ARGS": "-start_epmd false +S 1 +sbwt none +sbwtdcpu none "
            "+sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
        }
        env = {f"RABBITMQ_{name}": str(value) for name, value in settings.items()}
        env |= {"PATH": os.environ["PATH"], "HOME": str(data), "ERL_EPMD_PORT": str(mapper_port)}
        self._run(server, env=env | {"LANG": "C.UTF-8"}, cwd=data)


@pytest.fixture(scope="session")
def rabbitmq_url(tmp_path_factory):
    with closing(RabbitMQ(tmp_path_factory.mktemp("rabbitmq"))) as broker:
        yield broker.start().url


@pytest.fixture
def redis_url(tmp_path):
    with closing(Redis(tmp_path)) as broker:
        yield broker.start().url
