"""What went wrong with a Postgres server, and what to do about it."""

import socket
import ssl

import asyncpg

from stores.db.postgres.connection import LOST, NoAnswer

_RUNNING = "Check that it is running, and the host and port."


def explain(error: Exception) -> tuple[str, str]:
    """The cause and the next step. Only a server's own words are quoted: others could hold a password."""
    said = str(error).partition("\n")[0].rstrip(".")
    match error:
        case asyncpg.InvalidAuthorizationSpecificationError() | asyncpg.ProtocolViolationError():
            return said, "Check the user, password, database and sslmode."  # PgBouncer uses the second code
        case asyncpg.InvalidCatalogNameError():
            return said, "Check the database's name."
        case asyncpg.InsufficientPrivilegeError():
            return said, "Grant this role CONNECT, USAGE on the schema, and SELECT on Anvia's tables."
        case asyncpg.UndefinedObjectError():
            return said, "Check the URL's options, and PGOPTIONS."
        case asyncpg.QueryCanceledError():
            return said, "Try again, or allow more milliseconds with ?statement_timeout=."
        case asyncpg.LockNotAvailableError():
            return "a table is locked, perhaps by a migration", "Try again when that has finished."
        case ssl.SSLCertVerificationError():
            cause = f"the server's certificate is not trusted ({error.verify_message.rstrip('.')})"
            return (
                cause,
                "Give its authority's certificate as ?sslrootcert=FILE, and use the host that it names.",
            )
        case ssl.SSLError():
            return (
                f"TLS failed ({error.reason or 'not a PEM file'})",
                "Check sslmode and the certificate files.",
            )
        case ConnectionError() if "rejected SSL upgrade" in said:
            return (
                "the server does not offer TLS",
                "Turn it on there, or use ?sslmode=disable on a safe network.",
            )
        case TimeoutError() | NoAnswer():
            return "the server did not answer in time", "Check the network, or raise ?connect_timeout=."
        case socket.gaierror():
            return "the host was not found", "Check its name, and the network."
        case ConnectionRefusedError() | FileNotFoundError():
            return "no server is listening there (connection refused)", _RUNNING
        case OSError() if not isinstance(error, ConnectionError):
            return "the server cannot be reached", _RUNNING
        case asyncpg.TargetServerAttributeNotMatched():
            return "no host matches target_session_attrs", "Check the hosts, or leave it out."
        case _ if isinstance(error, LOST):
            return "the connection was lost", "Try again once the server is back."
        case asyncpg.PostgresError():
            return said, "Try again."
        case asyncpg.ClientConfigurationError() | UnicodeError():
            return "the connection settings are invalid", "Check the URL's parameters and the PG* variables."
    return (
        f"the driver failed ({type(error).__name__})",
        "Check the URL, and that this is a PostgreSQL server.",
    )
