import json

import pytest

from sample_data.conversation import Conversation, Failure, moment
from sample_data.messages import assistant, call, checkpoint, image, in_dialect_a, result, tool, user
from sample_data.writing import write_memory
from studio_tui.core.export.redaction import MEDIA, Redactor
from tests.support.commands import answer, run

# Made up here, and joined so that no secret scanner takes them for real.
BODY = "a1B2c3D4" * 4
KEY = "sk-" + "proj-" + BODY


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"use {KEY}.", "use [secret-1]."),
        (f"broken json\\n{KEY}", "broken json\\n[secret-1]"),
        *((prefix + BODY, "[secret-1]") for prefix in ("ghp_", "xoxb-", "AIza", "hf_", "sk_live_", "glpat-")),
        ("AKIA" + "ABCD1234" * 2, "[secret-1]"),
        (f"eyJ{BODY}.eyJ{BODY}.{BODY}", "[secret-1]"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer [secret-1]"),
        (f"OPENAI_API_KEY={KEY}", "OPENAI_API_KEY=[secret-1]"),
        ("DB_PASSWORD='two words' next", "DB_PASSWORD='[secret-1]' next"),
        ('cut off {"apiKey": "two words", "n', 'cut off {"apiKey": "[secret-1]", "n'),
        ('x {\\"token\\":\\"abc\\"}', 'x {\\"token\\":\\"[secret-1]\\"}'),
        ("/v1?key=abc123&page=2", "/v1?key=[secret-1]&page=2"),
        ("postgres://app:p@ss@db.example/x", "postgres://app:[secret-1]@db.example/x"),
        ("-----BEGIN " + "PRIVATE KEY-----\nabc\n-----END PRIVATE KEY----- ok", "[secret-1] ok"),
        ("Mail o'neil+x@mail.shop.example, or josé@example.org.", "Mail [email-1], or [email-2]."),
        ("連絡はa@example.jpまで", "連絡は[email-1]まで"),
        ("用户@例子.测试", "[email-1]"),
        ("?to=a%40example.org", "?to=[email-1]"),
        ("![](data:image/png;base64,QUJD)", f"![](data:image/png;base64,{MEDIA})"),
        ("see data:text/plain,hello%20you now", f"see data:text/plain,{MEDIA} now"),
        ('Cookie: a=one; b="two"; c=three\nHost: x', "Cookie: [secret-1]\nHost: x"),
        ('sent "tokens": ["one", "two"] ok', 'sent "tokens": [[secret-1]] ok'),
        (f"blob {BODY * 9}== end", f"blob {MEDIA} end"),
        ('{"to":"\\u0061@example.org","password":1234}', '{"to":"[email-1]","password":"[secret-1]"}'),
    ],
)
def test_secrets_are_masked_and_the_words_around_them_stay(text, masked):
    assert Redactor().value(text) == masked


@pytest.mark.parametrize(
    "shape",
    [
        *('password => "@@"', 'password := "@@"', "'password'=>'@@',", 'token == "@@"', 'secret: str = "@@"'),
        *("DB_PASS=@@", "SECRET_KEY_BASE=@@", "STRIPE_KEY=@@", "DB_PASSWORD_PROD=@@", "password2: @@"),
        *("password:\n  @@", "password: |\r\n  @@", "password:\ntoken: @@", "PASSWORD=\nAPI_KEY=@@"),
        *("run --password @@ -v", "run --api-key '@@'", "run --pass @@", "curl -u bob:@@ url"),
        *("curl --user 'bob:@@' url", "<password>@@</password>", '<a:apiKey id="1">@@</a:apiKey>'),
        *("postgres://u:@@@db/x", "mysql://u@server:@@@db/x", '<add key="password" value="@@"/>'),
        *('{"name":"Authorization","value":"@@"}', 'sent {"name": "Authorization", "value": "@@"}'),
        *('[["x-api-key","@@"]]', 'sent [["x-api-key","@@"]]', "set('X-Api-Key', '@@')"),
        "set(`X-Api-Key`, `@@`) then go('on')",
        *('{"tokens":["@@"],"inputTokens":5}', "- name: DB_PASSWORD\n  value: @@"),
        *("/a?sig = @@", "CREDENTİAL=@@"),
    ],
)
def test_a_named_secret_is_masked_however_it_is_given(shape):
    assert Redactor().value(shape.replace("@@", "hun/ter2", 1)) == shape.replace("@@", "[secret-1]", 1)


@pytest.mark.parametrize(
    "value",
    [
        "A risk-assessment-checklist, the basic understanding, and the bearer of bad news.",
        "Order INV-2291 at 12:30, react@18.2.0, @maya, 745647fb-adac-5a55-9cd5-c15e9bdc1787",
        "max_tokens=100 in https://shop.example:8080/a@b",
        '["reset-password","u_7"]',
        "login --password --verbose <password> and a bypass: no, metadata:a/b,c",
        {"tokens": [1, 2], "outputTokens": {"text": 3}, "name": "colour", "value": "red"},
        {"inputTokens": 5, "key": "colour", "data": "plain", "token": None, "json": '{ "kept": "as is" }'},
    ],
)
def test_ordinary_text_stays(value):
    assert Redactor().value(value) == value


@pytest.mark.parametrize(
    "unit",
    [
        *("a", "a.", "a@", "a'", "eyJ-", "://a:", "token=", "\\", "\\n", "data:", " ", "SG.", "://a:/"),
        *("--", "-u ", "<token>", "</<a", 'cookie:a="', "token:\n", 'token:["', '["token",', "SECRET_"),
        *("key", "keyvalue", "key ", "value:", "(\\"),
    ],
)
def test_long_repetitive_text_is_no_trouble(unit):
    """With a pattern that backtracks, this would run for hours."""
    assert Redactor().value(unit * 100_000 + " end, token x@example.org").endswith("[email-1]")


@pytest.mark.parametrize("form", ["json", "jsonl", "markdown", "csv"])
def test_nothing_slips_through_anywhere_in_a_conversation(tmp_path, form):
    leak = f"{KEY} ana@example.org"
    text_file = {"type": "file", "mediaType": "text/plain", "data": {"type": "text", "text": "attached"}}
    messages = [
        user(leak, image("UElYRUxT"), text_file),
        in_dialect_a(user(image("UElYRUxT"))),
        assistant(leak, call("c", "login", {"password": "hunter2", leak: 1}), tokens=(10, 2)),
        in_dialect_a(tool(result("c", "login", {"headers": {"Cookie": ["hunter2"]}}))),
        f'{{"broken": "\\n{leak}',
    ]
    conversations = [
        Conversation(
            "ana@example.org",
            messages,
            ref="ana@example.org",
            user_id="ana@example.org",
            metadata={"note": leak},
            failures=[Failure({"message": leak}, [user(leak, image("UElYRUxT"))])],
            checkpoint=checkpoint(leak, 0),
        ),
        Conversation("b", ref="bo@example.org", user_id="bo@example.org", metadata=leak, at=moment(days=-1)),
    ]
    store, file = write_memory(tmp_path / "m.sqlite", conversations), tmp_path / "out"
    assert run("export", "--db", store, "--format", form, "--redact", "-o", file).returncode == 0
    text = file.read_text()
    assert "[email-1]" in text
    assert [one for one in (BODY, "example.org", "hunter2", "UElYRUxT", "attached") if one in text] == []
    if form == "json":
        assert json.loads(text)["redacted"] is True
        assert [one["userId"] for one in answer("users", "--db", file)["users"]] == ["[email-1]", "[email-2]"]
        assert answer("ledger", "[email-1]", "--db", file)["totals"]["totalTokens"] == 12
