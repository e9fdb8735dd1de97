"""Kestrel scaled out: gunicorn, two Celery workers and beat, on a broker and through PgBouncer."""

import os
import sys
from pathlib import Path

from kestrel.embedded.programs import unprivileged
from kestrel.embedded.server import DATABASE, USER, PrivateServer
from tests.support.brokers import program
from tests.support.postgres import url_of
from tests.support.processes import ROOT, Web, free_port, listens

WORKERS = ["worker-1", "worker-2"]

# Far fewer server connections than clients, handed out in turn, so that session state would show.
PGBOUNCER = """
[databases]
kestrel = host={host} dbname={database} user={user}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 16
server_round_robin = 1
server_login_retry = 1
max_client_conn = 200
log_connections = 0
log_disconnections = 0
"""


class Cluster:
    def __init__(self, installation, *, broker_url, gunicorn=True, disk=None):
        """Without gunicorn, which needs a proxy for slow clients, the web server is `serve`'s."""
        self.gunicorn = gunicorn
        self.installation = installation
        version = installation.env.get("KESTREL_POSTGRES_VERSION")
        self.postgres = PrivateServer(
            (disk or installation.folder) / "db",
            major=version and int(version),
            options=["max_wal_size=96MB"] if disk else [],
        )
        self.web = Web(free_port())
        self.running = {}
        installation.env |= {"CELERY_BROKER_URL": broker_url, "PYTHONPATH": str(ROOT)}

    @property
    def direct_url(self):
        return url_of(name=DATABASE, host=self.postgres.host, user=USER)

    def open(self):
        self.postgres.join()
        self.installation.env["DATABASE_URL"] = self.direct_url
        self.installation.run("migrate")
        self.installation.env["DATABASE_URL"] = self._start_pgbouncer()
        for name in ["web", *WORKERS, "beat"]:
            self.start(name)
        self.web.token = self.installation.token()
        self.running["web"].wait_until(self.web.is_ready)

    def start(self, name):
        """The commands of docs/how-to/deployment.md."""
        bind = f"127.0.0.1:{self.web.port}"
        gunicorn = ["gunicorn", "kestrel.wsgi", "--workers=2", "--threads=4", "--bind", bind]
        serve = ["manage", "serve", "--no-worker", "--port", self.web.port]
        command = {
            "web": gunicorn if self.gunicorn else serve,
            "beat": ["celery", "-A", "kestrel", "beat"],
        }.get(name, ["celery", "-A", "kestrel", "worker", "--hostname", name])
        home = {"HOME": str(self.installation.folder)}  # where gunicorn puts its control socket
        self.running[name] = self.installation.start(
            sys.executable, "-m", *command, env=self.installation.env | home
        )

    def assert_all_run(self):
        for name, process in self.running.items():
            assert process.popen.poll() is None, f"{name} has ended:\n{process.output[-5000:]}"

    def settle(self):
        """Waits until the workers have handled every event."""

        def settled():
            status = self.web.get("/status")
            assert status["dead"] == 0, status
            return status["pending"] == 0

        self.running["web"].wait_until(self.web.is_ready)
        self.running[WORKERS[0]].wait_until(settled, seconds=300)

    def close(self):
        self.installation.close()
        self.postgres.leave()

    def _start_pgbouncer(self):
        """It refuses root as PostgreSQL does, so it gets the server's folder in the same way."""
        port = free_port()
        folder = os.open(self.postgres.folder, os.O_RDONLY)
        host = f"/proc/self/fd/{folder}"
        settings = self.postgres.folder / "pgbouncer.ini"
        settings.write_text(PGBOUNCER.format(host=host, database=DATABASE, user=USER, port=port))
        settings.chmod(0o644)
        command = [program("pgbouncer"), Path(host, settings.name)]
        pgbouncer = self.installation.start(*command, pass_fds=[folder], **unprivileged())
        os.close(folder)
        pgbouncer.wait_until(lambda: listens(port))
        return f"postgres://{USER}@127.0.0.1:{port}/kestrel"
