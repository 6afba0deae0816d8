"""Postgres URLs as Node users have them, translated for asyncpg. No error here repeats any part of one."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote, unquote_plus, urlencode

from stores.errors import StoreError
from stores.targets import UrlTarget

CONNECT_TIMEOUT = 5.0
STATEMENT_TIMEOUT = 60.0
POOL_SIZE = 4

# asyncpg would send any other parameter to the server as a setting, and the server would refuse it.
_FOR_ASYNCPG = (
    *(
        "host",
        "port",
        "dbname",
        "user",
        "passfile",
        "service",
        "options",
        "target_session_attrs",
        "krbsrvname",
    ),
    *("sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "sslcrl", "sslnegotiation"),
    *("ssl_min_protocol_version", "ssl_max_protocol_version"),
)
_VARIABLES = {
    "host": "PGHOST",
    "port": "PGPORT",
    "user": "PGUSER",
    "dbname": "PGDATABASE",
    "connect_timeout": "PGCONNECT_TIMEOUT",
    "channel_binding": "PGCHANNELBINDING",
    **{name: f"PG{name.upper()}" for name in ("options", "sslmode", "sslrootcert", "sslcert", "sslkey")},
}
_MODES = ("disable", "allow", "prefer", "no-verify", "require", "verify-ca", "verify-full")
_MODE_FOR_SSL = {"true": "verify-full", "1": "verify-full", "false": "disable", "0": "disable"}
_QUERY = re.compile(r"\?(?=&?[\w.-]+=|$)")
_ADDRESS = re.compile(r"(\[[^]]+]|[^:\[\]]*)(?::(\d*))?")
_SEARCH_PATH = re.compile(r"(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)", re.IGNORECASE)
_SCHEMA_NAME = re.compile(r""""((?:[^"]|"")*)"|([^\s,"']+)""")
_ENCODE_HINT = "Write it as postgres://user:password@host:5432/database, with the password percent-encoded."


@dataclass(frozen=True)
class Settings:
    identity: str
    """The server and database, however they were spelled."""
    schemas: tuple[str, ...]
    """Prisma's `schema`, or else the `search_path` in `options`."""
    dsn: str = field(repr=False)
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None
    connect_timeout: float
    statement_timeout: float
    connection_limit: int
    """The most connections that the URL allows, or 0 if it does not say."""

    @property
    def pool_size(self) -> int:
        return min(self.connection_limit or POOL_SIZE, POOL_SIZE)


def parse_url(target: UrlTarget) -> Settings:
    return _Url(target).settings()


class _Url:
    def __init__(self, target: UrlTarget) -> None:
        self._label = target.label
        address, *query = _QUERY.split(target.url.partition("://")[2], maxsplit=1)
        given = self._address(address)
        if "password" in given and "@" in "".join(query):
            self._malformed()  # perhaps one password with both @ and ?, whose middle must not pass for a host
        given |= self._parameters("".join(query))
        if "ssl" in given:
            given.setdefault("sslmode", _MODE_FOR_SSL.get(given["ssl"], given["ssl"]))
        if "sslcert" in given and "sslkey" not in given:  # Prisma's name for the server's certificate
            given.setdefault("sslrootcert", given.pop("sslcert"))
        self._names_roots = "sslrootcert" in given  # $PGSSLROOTCERT alone does not ask for TLS
        inherited = {name: value for name, key in _VARIABLES.items() if (value := os.environ.get(key))}
        self._values = given if "service" in given else inherited | given

    def settings(self) -> Settings:
        values = self._values
        if not all(port.isdecimal() and 0 < int(port) < 2**16 for port in values.get("port", "1").split(",")):
            self._refuse("the port is not a number from 1 to 65535", _ENCODE_HINT)
        tls = self._tls()
        return Settings(
            identity=self._identity(),
            schemas=self._schemas(),
            dsn=f"postgresql://?{urlencode({name: values[name] for name in _FOR_ASYNCPG if name in values})}",
            password=values.get("password"),
            tls=tls,
            connect_timeout=self._number("connect_timeout") or CONNECT_TIMEOUT,
            statement_timeout=self._number("statement_timeout") / 1000 or STATEMENT_TIMEOUT,
            connection_limit=self._number("connection_limit"),
        )

    def _address(self, text: str) -> dict[str, str]:
        # Up to the last @, because people paste passwords that hold @, / and # unescaped.
        login, _, place = text.rpartition("@")
        user, _, password = login.partition(":")
        servers, _, database = place.partition("/")
        found = [_ADDRESS.fullmatch(server) or self._malformed() for server in servers.split(",")]
        ports = [server[2] or "5432" for server in found] if any(server[2] for server in found) else []
        hosts = ",".join(server[1] for server in found)
        parts = {
            "user": user,
            "password": password,
            "host": hosts,
            "port": ",".join(ports),
            "dbname": database,
        }
        return {name: unquote(value) for name, value in parts.items() if value}

    def _parameters(self, query: str) -> dict[str, str]:
        found = {}
        for name, _, value in (pair.partition("=") for pair in query.split("&")):
            is_secret = name in ("password", "sslpassword")
            if "@" in name + value and not (is_secret or name in (*_FOR_ASYNCPG, "application_name")):
                self._malformed()  # the end of a password with a ?, so what came before is no host
            if value:
                found["dbname" if name == "database" else name] = (unquote if is_secret else unquote_plus)(
                    value
                )
        return found

    def _tls(self) -> ssl.SSLContext | None:
        """Settle `sslmode`, and make a context if the system's roots are needed: asyncpg ignores them."""
        values = self._values
        if "sslidentity" in values:
            self._refuse("sslidentity (PKCS#12) is not supported", "Give PEM files as sslcert and sslkey.")
        mode = values["sslmode"] = self._mode()
        for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
            if mode != "disable" and values.get(name, "system") != "system":
                values[name] = os.path.expanduser(values[name])  # noqa: PTH111 (pathlib raises on ~nobody)
                if not os.access(values[name], os.R_OK):
                    self._refuse(
                        f"the {name} file cannot be read", "Check its path, from the current folder."
                    )
        own_roots = os.path.expanduser("~/.postgresql/root.crt")  # noqa: PTH111
        roots = values.get("sslrootcert", own_roots if Path(own_roots).exists() else "system")
        if not mode.startswith("verify") or roots != "system":
            return None
        context = ssl.create_default_context()
        context.set_alpn_protocols(["postgresql"])
        if "sslcert" in values:
            try:
                context.load_cert_chain(
                    values["sslcert"], values.get("sslkey"), values.get("sslpassword", "")
                )
            except OSError:
                self._refuse("sslcert and sslkey are not a PEM certificate and its key", "Check both files.")
        return context

    def _mode(self) -> str:
        """The strictest TLS mode that any parameter asks for."""
        values = self._values
        mode = values.get("sslmode", "verify-full" if self._names_roots else "prefer")
        if mode not in _MODES:
            self._refuse("unknown sslmode", f"Use one of {', '.join(_MODES)}.")
        if mode == "no-verify" or (values.get("sslaccept") == "accept_invalid_certs" and mode == "require"):
            values.pop("sslrootcert", None)
            mode = "require"
        # asyncpg has no channel binding. Verifying the server stops the same attack.
        if values.get("channel_binding") == "require":
            return "verify-full"
        if mode == "disable":
            return mode
        if values.get("sslaccept") == "strict" or values.get("sslrootcert") == "system":
            return "verify-full"
        return "verify-ca" if self._names_roots and mode in ("allow", "prefer") else mode

    def _identity(self) -> str:
        values = self._values
        host = values.get("host", f"service={values['service']}" if "service" in values else "localhost")
        host = host.rstrip("/") if host.startswith("/") else host.lower()
        host = "localhost" if host in ("127.0.0.1", "[::1]") else host
        user = values.get("user", "")
        # Behind a shared pooler, the project is named in the user (Supabase) or in `options` (Neon).
        projects = re.findall(r"(?:endpoint|project|reference)=([\w-]+)", values.get("options", ""))
        projects += user.split(".")[1:] if "pooler" in host else []
        place = f"postgres://{host}:{values.get('port', '5432')}/{values.get('dbname', user)}"
        return ";".join([place, *projects])

    def _schemas(self) -> tuple[str, ...]:
        if "schema" in self._values:
            return (self._values["schema"],)
        paths = _SEARCH_PATH.findall(self._values.get("options", ""))
        names = _SCHEMA_NAME.findall(re.sub(r"\\(.)", r"\1", paths[-1])) if paths else []
        # As in SQL, only a quoted name keeps its case.
        listed = (quoted.replace('""', '"') or bare.lower() for quoted, bare in names)
        return tuple(self._values.get("user", "") if name == "$user" else name for name in listed)

    def _number(self, name: str) -> int:
        text = self._values.get(name, "0")
        if not re.fullmatch("[0-9]{1,9}", text):
            self._refuse(f"{name} is not a whole number", "Correct it, or leave it out.")
        return int(text)

    def _malformed(self) -> NoReturn:
        self._refuse("this URL is malformed", _ENCODE_HINT)

    def _refuse(self, cause: str, hint: str) -> NoReturn:
        raise StoreError(self._label, cause, hint) from None
