"""A throwaway PostgreSQL on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

SETTINGS = """
listen_addresses = '127.0.0.1'
timezone = 'Asia/Kathmandu'  # UTC+5:45, so a time read in the server's zone shows
fsync = off
synchronous_commit = off
full_page_writes = off
"""


@cache
def binaries() -> Path | None:
    """The folder of the server's programs, if they are installed."""
    if not shutil.which("pg_config"):
        return None
    folder = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
    return folder if (folder / "initdb").exists() else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def service_user() -> str | None:
    """PostgreSQL and PgBouncer refuse to run as root."""
    return "nobody" if os.geteuid() == 0 else None


def hand_over(*paths: Path) -> None:
    if user := service_user():
        for path in paths:
            shutil.chown(path, user)


@contextmanager
def service_folder() -> Iterator[Path]:
    """Not under pytest's folder: the service user cannot enter that, and socket paths must be short."""
    with tempfile.TemporaryDirectory(prefix="anvia-pg-") as name:
        hand_over(Path(name))
        yield Path(name)


@dataclass
class Server:
    folder: Path  # holds the data, the log and the socket
    port: int = field(default_factory=free_port)
    password: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def url(self, database: str = "postgres") -> str:
        """As the superuser."""
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/{database}"

    def run(self, program: str, *arguments: str | Path, stdin: str | None = None) -> str:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        done = subprocess.run(
            [Path(binaries() or "", program), *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env=environment | {"PGCLIENTENCODING": "UTF8", "HOME": str(self.folder)},
            user=service_user(),
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr or done.stdout}")
        return done.stdout

    def sql(self, script: str, url: str | None = None) -> str:
        """Run a psql script, in the database at `url` if given, and return its bare output."""
        return self.run("psql", "-qXAt", "-v", "ON_ERROR_STOP=1", url or self.url(), stdin=script).strip()

    def create_database(self) -> str:
        name = f"db_{secrets.token_hex(6)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        self.sql(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")

    def initialise(self, settings: str = "") -> None:
        secret = self.folder / "password"
        secret.write_text(self.password)
        hand_over(secret)
        login = ("--username=postgres", "--auth=scram-sha-256", f"--pwfile={secret}")
        self.run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", *login, self.data)
        with (self.data / "postgresql.conf").open("a") as configuration:
            configuration.write(SETTINGS + settings)

    def start(self) -> None:
        options = f"-p {self.port} -k {self.folder}"
        self.run("pg_ctl", "start", "--wait", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def stop(self, mode: str = "fast") -> None:
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "--wait", "-m", mode, "-D", self.data)

    @contextmanager
    def running(self) -> Iterator["Server"]:
        try:
            self.start()
            yield self
        finally:
            self.stop("immediate")


@contextmanager
def throwaway_server(settings: str = "") -> Iterator[Server]:
    """Each has its own folder and port, so that parallel test workers never meet."""
    with service_folder() as folder:
        server = Server(folder)
        server.initialise(settings)
        server.port = free_port()  # chosen at the last moment, so nobody takes it meanwhile
        with server.running():
            yield server
