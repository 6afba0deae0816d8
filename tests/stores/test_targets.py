"""Targets as people type them, and passwords that never show."""

import os
from contextlib import suppress
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stores import StoreError
from stores.db.postgres.url import parse_url
from stores.discovery import store_for
from stores.targets import UrlTarget, mask, parse_target

quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)

# § stands for the password's own characters: it is in no other part of any target.
PIECES = st.sampled_from([*"§§§@:/?#&=%[], \n\\'\"+1é", "//", "://", "password=", "?a=", "%40"])
PASSWORDS = st.lists(PIECES, max_size=8).map(lambda pieces: f"§{''.join(pieces)}§")
FORMS = [
    "postgres://ann:{}@db.test:5432/shop?sslmode=require",
    "postgres://:{}@db.test",
    "postgresql://ann@corp:{}@[::1]/shop",
    "postgres://ann@db.test:5432/shop?password={}",
    "postgres://db.test/shop?sslmode=require&sslpassword={}&schema=public",
    "postgres://ann:{0}@db.test:5432/shop?PASSWORD={0}",
    "postgres://ann:{}",
    "postgres://ann:{}/shop",
    "postgres:/ann:{}@db.test/shop",
    "postgres//ann:{}@db.test/shop",
    "ann:{}@db.test/shop",
    ' "postgres://ann:{}@db.test/shop"',
    "DATABASE_URL=postgres://ann:{}@db.test/shop",
    "jdbc:postgresql://db.test/shop?user=ann&password={}",
    "host=db.test password={} dbname=shop",
    "Host=db.test;Pwd={};",
    "mysql://ann:{}@db.test/shop",
    "libsql://db.test?authToken={}",
]


@pytest.fixture(autouse=True, scope="module")
def bare_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PG")]:
            patch.delenv(name)
        yield


def settings_of(url):
    return parse_url(parse_target(url))


@quick
@given(st.sampled_from(FORMS), PASSWORDS, st.booleans())
def test_no_part_of_a_password_is_ever_shown(form, password, through_variable):
    if form.startswith("postgres://ann:") and "@" not in form:
        password = password.replace("@", "")  # or it would be a well-formed URL, with a host
    typed = form.format(password)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOP_URL", typed)
        store = store_for("env:SHOP_URL" if through_variable else typed)

    assert "§" not in f"{mask(typed)} {store.label} {store.identity} {store.target!r}"


@quick
@given(st.lists(PIECES | st.characters(), max_size=12).map("".join))
@example("\ud800")
def test_any_text_is_a_target_or_a_clear_error(text):
    for typed in (text, f"postgres://{text}", f"postgres://h/d?port={text}", f"file:{text}", f"env:{text}"):
        with suppress(StoreError):
            target = parse_target(typed)
            assert target.label
            if isinstance(target, UrlTarget):
                assert parse_url(target).identity


@quick
@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_an_encoded_password_arrives_whole(password):
    encoded = quote(password, safe="")

    assert settings_of(f"postgres://ann:{encoded}@db.test/shop").password == password
    assert settings_of(f"postgres://ann@db.test/shop?password={encoded}").password == password


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("postgres://ann:secret@db.test:5432/shop?schema=a", "postgres://ann:***@db.test:5432/shop?schema=a"),
        ("postgres://ann@db.test:5432/shop", None),
        ("postgres://db.test:5432,other.test:5433/shop", None),
        ("postgres://[::1]:5432/shop", None),
        ("file:./data/memory.sqlite?connection_limit=1", None),
        ("backups/2026-12-01T09:00/memory.sqlite", None),
        ("env:DATABASE_URL", None),
    ],
)
def test_only_the_password_is_masked(typed, shown):
    assert mask(typed) == (shown or typed)


@pytest.mark.parametrize(
    "form",
    ["{name}", "./sub/../{name}", "file:./{name}?connection_limit=1", "sqlite:{name}", "{uri}", "~/{name}"],
)
def test_every_spelling_of_a_path_is_one_file(form, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path.resolve() / "mémoire #1.sqlite"

    assert parse_target(form.format(name=path.name, uri=path.as_uri()), tmp_path).path == path


def test_every_spelling_of_a_server_is_one_identity():
    same = ["postgres://a:x@localhost/shop", "postgresql://b@127.0.0.1:5432/shop?schema=public"]
    others = [
        "postgres://a@localhost:5433/shop",
        "postgres://a@localhost/other",
        "postgres://postgres.one@eu.pooler.test/postgres",
        "postgres://postgres.two@eu.pooler.test/postgres",
        "postgres://a@proxy.test/shop?options=endpoint%3Dep-one",
        "postgres://a@proxy.test/shop?options=endpoint%3Dep-two",
    ]

    assert len({settings_of(url).identity for url in same}) == 1
    assert len({settings_of(url).identity for url in same + others}) == 1 + len(others)


def test_the_url_wins_over_variables_and_a_parameter_over_both(monkeypatch):
    for name, value in {
        "PGHOST": "env.test",
        "PGPORT": "6000",
        "PGUSER": "env",
        "PGSSLMODE": "require",
    }.items():
        monkeypatch.setenv(name, value)

    dsn = settings_of("postgres://ann@url.test/shop?host=/run/sockets").dsn

    assert parse_qs(urlsplit(dsn).query) == {
        "host": ["/run/sockets"],
        "port": ["6000"],
        "dbname": ["shop"],
        "user": ["ann"],
        "sslmode": ["require"],
    }


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://db.test:99999/shop", "port"),
        ("postgres://db.test:port/shop", "malformed"),
        ("postgres://[::1/shop", "malformed"),
        ("postgres://ann:12?x=y@db.test/shop", "malformed"),
        ("postgres://db.test/shop?sslmode=on", "unknown sslmode"),
        ("postgres://db.test/shop?connect_timeout=soon", "connect_timeout"),
        ("postgres://db.test/shop?sslidentity=client.p12", "not supported"),
        ("host=db.test password=secret", "neither a file nor a URL"),
    ],
)
def test_a_bad_url_is_refused_before_any_connection(url, cause):
    with pytest.raises(StoreError, match=cause):
        settings_of(url)
