"""What stands around a production PostgreSQL: certificates, PgBouncer and a replica."""

import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.server import Server, free_port, hand_over, service_folder, service_user
from tests.support.waiting import wait_until


def pgbouncer_program() -> str | None:
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def make_certificate(folder: Path, name: str) -> tuple[Path, Path]:
    """A self-signed certificate for `name`, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    kind = ["-x509", "-nodes", "-days", "2", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
    files = ["-out", str(certificate), "-keyout", str(key)]
    subprocess.run(["openssl", "req", *kind, *subject, *files], check=True, capture_output=True)
    key.chmod(0o600)
    hand_over(certificate, key)
    return certificate, key


@contextmanager
def pgbouncer(server: Server) -> Iterator[int]:
    """The port of a PgBouncer in transaction mode. All its clients share one server connection."""
    with service_folder() as folder:
        port = free_port()
        (folder / "users").write_text(f'"postgres" "{server.password}"\n')
        settings = [
            f"[databases]\n* = host=127.0.0.1 port={server.port}",
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =",
            f"auth_type = scram-sha-256\nauth_file = {folder / 'users'}",
            "pool_mode = transaction\ndefault_pool_size = 1\n",
        ]
        (folder / "pgbouncer.ini").write_text("\n".join(settings))
        hand_over(*folder.iterdir())
        command = [str(pgbouncer_program()), "--quiet", str(folder / "pgbouncer.ini")]
        with subprocess.Popen(command, user=service_user(), cwd=folder) as process:
            try:
                wait_until(lambda: _is_listening(port))
                yield port
            finally:
                process.kill()


@contextmanager
def replica_of(primary: Server) -> Iterator[Server]:
    with service_folder() as folder:
        replica = Server(folder, password=primary.password)
        options = ("--write-recovery-conf", "--checkpoint=fast", "--no-sync")
        replica.run("pg_basebackup", *options, "-d", primary.url(), "-D", replica.data)
        replica.port = free_port()
        with replica.running():
            yield replica


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
