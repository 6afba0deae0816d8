import json
import string
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Failure, moment
from sample_data.messages import assistant, call, checkpoint, image, in_dialect_a, result, tool, user
from sample_data.writing import write_memory
from stores.formats.registry import format_named
from stores.models.messages import REDACTED_MEDIA as MEDIA
from studio_tui.core.export.masking import Masker
from studio_tui.core.export.redaction import Redactor
from studio_tui.core.text.secrets import mask_secrets
from tests.export.leaks import HARMLESS, JSON, NAMED, TABLES
from tests.support.commands import answer, run

SEEDED = settings(max_examples=500, derandomize=True, deadline=None, database=None)
SHAPES = [*NAMED, *TABLES, *JSON, *(f"sent {one}" for one in JSON)]
SHAPES += [f"sent {json.dumps(json.loads(one), indent=2)}" for one in JSON]
COLOURS = ["\x1b[01;31m\x1b[K", "\x1b[m\x1b[K", "\x1b[0m", "\x1b[38;5;208m", "\\u001b[1;39m"]


def redacted(value):
    return Redactor(format_named("anvia")).value(value)


# Made up here, and joined so that no secret scanner takes them for real.
BODY = "a1B2c3D4" * 4
KEY = "sk-" + "proj-" + BODY


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"use {KEY}.", "use [secret-1]."),
        (f"broken json\\n{KEY}", "broken json\\n[secret-1]"),
        *((prefix + BODY, "[secret-1]") for prefix in ("ghp_", "xoxb-", "AIza", "hf_", "sk_live_", "glpat-")),
        *(
            (prefix + "abcdefghijkl", "[secret-1]")
            for prefix in ("tvly-", "pcsk_", "lsv2_", "shpat_", "GOCSPX-")
        ),
        (f"https://t.example/bot123456789:AA{BODY}/getMe", "https://t.example/bot[secret-1]/getMe"),
        ("postgres://u:12/abc@h/db", "postgres://u:[secret-1]@h/db"),
        (
            "password = two_words\nTOKEN = sesame\npwd: (a1)",
            "password = [secret-1]\nTOKEN = [secret-2]\npwd: [secret-3]",
        ),
        (
            "Authorization: AWS4-HMAC-SHA256 A=b, H=c;d, Signature=e",
            "Authorization: AWS4-HMAC-SHA256 [secret-1]",
        ),
        ("born on 3 May 1980, on 415 555 2671", "born on [personal-1], on [phone-1]"),
        ("pwd: a&b9 ok", "pwd: [secret-1] ok"),
        ("password: correct horse battery staple\nuser: a", "password: [secret-1]\nuser: a"),
        ("Authorization: Custom k9-abc", "Authorization: [secret-1]"),
        ("pay 4111 1111 1111 1111 12/28, 378282246310005", "pay [card-1] 12/28, [card-2]"),
        ("4111-1111-1111-1111 or 4111111111111111", "[card-1] or [card-1.2]"),
        ("to DE89 3704 0044 0532 0130 00 now, GB82WEST12345698765432", "to [iban-1] now, [iban-2]"),
        ("+49 30 901820, (415) 555-2671, 020 7946 0958", "[phone-1], [phone-2], [phone-3]"),
        ("call 4155552671 or 415.555.2672 at 5", "call [phone-1] or [phone-2] at 5"),
        (
            "Date of birth: 3 May 1980\nstreet: 1 Rose Lane",
            "Date of birth: [personal-1]\nstreet: [personal-2]",
        ),
        (
            {"dateOfBirth": "1980-05-03", "address": {"line1": "1 Rose Lane"}, "national_id": 12345678},
            {
                "dateOfBirth": "[personal-1]",
                "address": {"line1": "[personal-2]"},
                "national_id": "[personal-3]",
            },
        ),
        (
            ["try tulips or tulip", {"password": "tulip"}],
            ["try tulips or [secret-1]", {"password": "[secret-1]"}],
        ),
        (
            {"a": 4821, "inputTokens": 4821, "b": "4821, not 14821 or a-4821-b", "pin": 4821},
            {
                "a": "[secret-1]",
                "inputTokens": 4821,
                "b": "[secret-1], not 14821 or a-4821-b",
                "pin": "[secret-1]",
            },
        ),
        ("?q=p%40ss%201\npassword='p@ss 1'", "?q=[secret-2]\npassword='[secret-1]'"),
        (
            {"role": "user", "password": "role", "x": "a\x00"},
            {"role": "user", "password": "[secret-1]", "x": "a\x00"},
        ),
        ("use 9fceb02d0ae598e95dc970b74767f19372d61af8 now", "use [secret-1] now"),
        ("curl -b 'sid=tulip' url", "curl -b '[secret-1]' url"),
        ("AUTH default tulip7", "AUTH default [secret-1]"),
        ("pwd: a&b=c9 ok", "pwd: [secret-1] ok"),
        ("https://u:12/abc@h/db", "https://u:[secret-1]@h/db"),
        ({"dni": "12345678Z", "houseNumber": "12b"}, {"dni": "[personal-1]", "houseNumber": "[personal-2]"}),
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
        ('sent "tokens": ["one", "two"] ok', 'sent "tokens": ["[secret-1]", "[secret-2]"] ok'),
        (f"blob {BODY * 9}== end", f"blob {MEDIA} end"),
        ('{"to":"\\u0061@example.org","password":1234}', '{"to":"[email-1]","password":"[secret-1]"}'),
    ],
)
def test_secrets_are_masked_and_the_words_around_them_stay(text, masked):
    assert redacted(text) == masked


@pytest.mark.parametrize("shape", SHAPES)
def test_a_named_secret_is_masked_however_it_is_given(shape):
    for secret in ("Zq8vK2mNx4", "hun/ter2", "a&Tr0ub4dor"):
        masked = redacted(shape.replace("@@", secret, 1))
        assert masked == shape.replace("@@", "[secret-1]", 1)
        assert redacted(masked) == masked


@SEEDED
@given(st.sampled_from(SHAPES), st.randoms(use_true_random=False), st.booleans())
def test_a_secret_goes_with_its_echoes_whatever_colours_are_in_it(shape, random, is_in_json):
    secret = "".join(random.sample([*"QZ7", *random.choices("QZ7jq", k=random.randint(4, 12))], 7))
    secret = f"J{secret}9"
    text = shape.replace("@@", secret, 1)
    for at in sorted(random.sample(range(len(text) + 1), 3), reverse=True):
        text = text if text[:at].endswith("\\") else text[:at] + random.choice(COLOURS[:4]) + text[at:]
    before, shown, after = redacted(
        [f"use {secret}", json.dumps({"out": text}) if is_in_json else text, secret]
    )
    assert (before, after) == ("use [secret-1]", "[secret-1]")
    for colour in COLOURS:
        shown = shown.replace(colour, "").replace(json.dumps(colour)[1:-1], "")
    assert not any(secret[at : at + 3] in shown for at in range(len(secret) - 2))


@pytest.mark.parametrize("more", ["", "-_", "+/"])
def test_long_random_tokens_are_known_by_their_look(more):
    random = Random(1)
    alphabet = string.ascii_letters + string.digits + more
    tokens = ["".join(random.choices(alphabet, k=length)) for length in (32, 40) * 1000]
    assert sum(mask_secrets(f"use {token} now") != "use [secret] now" for token in tokens) <= 2
    assert redacted({"toolCallId": tokens[0], "ref": tokens[1]}) == {
        "toolCallId": tokens[0],
        "ref": tokens[1],
    }


def test_recall_masks_secrets_and_keeps_personal_data():
    kept = "ana@example.org, +49 30 901820, street: 1 Rose Lane"
    assert mask_secrets(f"{kept}\nAPI_KEY={KEY}") == mask_secrets(f"{kept}\nAPI_KEY=[secret]")
    assert mask_secrets(f"{kept}\nAPI_KEY={KEY}") == f"{kept}\nAPI_KEY=[secret]"


@pytest.mark.parametrize(
    "value",
    [
        *HARMLESS,
        {"tokens": [1, 2], "outputTokens": {"text": 3}, "name": "colour", "value": "red"},
        {"inputTokens": 5, "key": "colour", "data": "plain", "token": None, "json": '{ "kept": "as is" }'},
    ],
)
def test_ordinary_text_stays(value):
    assert redacted(value) == value


@pytest.mark.parametrize(
    "unit",
    [
        *("a", "a.", "a@", "a'", "eyJ-", "://a:", "token=", "\\", "\\n", "data:", " ", "SG.", "://a:/"),
        *("--", "-u ", "<token>", "</<a", 'cookie:a="', "token:\n", 'token:["', '["token",', "SECRET_"),
        *("key", "keyvalue", "key ", "value:", "(\\"),
        *(
            "token=$(",
            "pin|",
            *("mysql ", "secret set ", "secrets set a=", "AUTH ", "curl -b ", "htpasswd -b", "echo a|"),
            "1 ",
            "+1",
            "\x1b[",
            "a/",
            "token: '",
            "(pin) values (",
            "street: 1;",
        ),
    ],
)
def test_long_repetitive_text_is_no_trouble(unit):
    """With a pattern that backtracks, this would run for minutes."""
    assert redacted(unit * 20_000 + " end, token x@example.org").endswith("[email-1]")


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


def test_an_echo_is_masked_however_far_before_and_the_export_stays_redacted(tmp_path):
    far = [
        user("try swordfish"),
        *[user("so")] * 450,
        assistant(call("c", "login", {"password": "swordfish"})),
    ]
    store = write_memory(tmp_path / "m.sqlite", [Conversation("a", far, metadata={"note": "swordfish"})])
    first, second = tmp_path / "1.json", tmp_path / "2.json"
    assert run("export", "--db", store, "--redact", "-o", first).returncode == 0
    assert "swordfish" not in first.read_text()
    assert run("export", "--db", first, "-o", second).returncode == 0
    assert json.loads(second.read_text())["redacted"] is True


def test_check_finds_the_same_in_a_redacted_export(tmp_path):
    said = [f"Mail {name}@example.org, or call +49 30 90182{n}" for n, name in enumerate(["ana", "bo"])]
    conversations = [
        Conversation("large", [user(image("QUJD" * 2_000_000))]),
        Conversation("faulty", [user("password=ab\x00c9"), assistant("token=ab\ud83dc9")]),
        Conversation(
            "lost",
            [user(said[0]), user(said[1]), user(f"use {KEY}"), assistant("ok"), user("go")],
            checkpoint=checkpoint("They are ANA@example.org and +4930901820.", 3),
        ),
        Conversation("stuck", failures=[Failure(f"bad key {KEY}{n}", [user("hi")]) for n in "ab"]),
    ]
    store, file = write_memory(tmp_path / "m.sqlite", conversations), tmp_path / "out.json"
    assert run("export", "--db", store, "--redact", "-o", file).returncode == 0

    def findings(path):
        found = json.loads(run("check", "--db", path, "--json").stdout)["findings"]
        return {(one["sessionId"], one["rule"], one.get("position")) for one in found}

    assert findings(file) == findings(store)
    assert {("large", "oversized-media", 0), ("lost", "compaction-loss", 1)} <= findings(file)


def test_an_unknown_user_is_an_error_and_writes_nothing(tmp_path):
    done = run("export", "--demo", "--user", "nobody", "-o", tmp_path / "out.json")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "user 'nobody': no conversations in" in done.stderr


@pytest.mark.parametrize("option", ["--user", "--agent"])
def test_a_blank_user_or_agent_does_not_export_everyone(option):
    done = run("export", "--demo", option, " ")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{option}: it is blank" in done.stderr


def test_the_full_name_of_a_person_is_masked_and_that_of_a_repository_is_not():
    masked = Masker().mask([{"fullName": "Ana Sousa"}, {"full_name": "acme/shop"}, 'full_name="Bo Lind"'])
    assert masked == [{"fullName": "[personal-1]"}, {"full_name": "acme/shop"}, 'full_name="[personal-2]"']
