"""Redaction skips work where it can. These compare it with a redactor that skips nothing."""

import json
import re
from random import Random

import pytest

from studio_tui.core.export import redaction
from studio_tui.core.export.redaction import Redactor
from studio_tui.core.text import secrets as patterns

BODY = "a1B2c3D4" * 4
NAMES = """
    password passwd passphrase pwd secret token credential credentials authorization cookie db_pass apiKey
    api-key license_key tokens STRIPE_KEY secret_key_base password_confirmation token2 ?key &sig ?signature
    &x-amz-signature auth colour""".split()  # noqa: SIM905
NAMES += ["access key", "PASSWORD_" + "A1_" * 13]
PIECES = {
    "N": NAMES,
    "=": [
        ":",
        "=",
        "：",
        " = ",
        "\t:= ",
        "=>",
        ": str =",
        ":\n  ",
        ": |\\n",
        "**: ",
        ',\n "value": ',
        "value=",
    ],
    "Q": ['"', "'", "`", '\\"', '\\\\\\"', ""],
    "V": ["hunter2", BODY, "two words", "a=b; c=d", "12:30", "2026-12-01T09:00:00.000Z"],
    "P": [*patterns._PREFIXES.split(), *patterns._COMMON_PREFIXES.split()],
}
SHAPES = [
    *("{N}{Q}{=}{Q}{V}{Q}", "{N}{Q}{=}[{Q}{V}{Q}]", "[{Q}{N}{Q}, {Q}{V}{Q}]", "({Q}{N}{Q},{Q}{V}{Q})"),
    *("--{N} {V}", "<{N}>{V}</a>", "cookie{Q}{=}a=b", "-u a:{V}", "--proxy-user a:{V}", "x://a:{V}@b", "{V}"),
    *("data:a/b;base64,QUJD", "data:,{V}", '"data{Q}:{Q}' + BODY, "-----BEGIN " + "PRIVATE KEY-----{V}"),
    *("hooks.slack.com/services/{V}", "discord.com/api/webhooks/{V}", "bearer {V}", "Basic {V}"),
    *("{P}" + BODY, f"eyJ{BODY}.{BODY}.", f"SG.{BODY}.{BODY}", "AKIA" + "A1" * 8, "ASIA" + "A1" * 8),
    *("a@example.org", "a%40example.org", "用户@例子.测试", BODY * 6 + "a1B2c3D4", f"{BODY * 2}\n" * 4),
]
LOOK_ALIKES = {"i": "Iİı", "s": "Sſ", "k": "K\u212a"}
KEYS = [*NAMES, "type", "data", "source", "text", "name", "key", "value", "inputTokens", "a@example.org"]
ATTACHED = [{"type": "document", key: {"text": "attached"}} for key in ("source", "data")]


def text(random):
    def piece(slot):
        return random.choice(PIECES[slot[1]])

    def disguise(letter):
        return random.choice(LOOK_ALIKES.get(letter, letter.swapcase())) if random.random() < 0.3 else letter

    shapes = random.choices(SHAPES, k=random.choice([1, 1, 1, 3]))  # alone, so that no other clue helps
    made = re.sub(r"\{(.)\}", piece, random.choice(["", " ", "\\n"]).join(shapes))
    made = "".join(map(disguise, made)) if random.random() < 0.3 else made
    cut = random.randrange(len(made))
    made = made[:cut] + made[cut + 1 :] if random.random() < 0.2 else made
    return " " * random.choice([0, random.randrange(200)]) + made


def value(random, depth=3):
    kind = random.randrange(8 if depth else 3)
    if kind < 2:
        return random.choice([7, 1.5, True, None, "", "plain", "image", "file", "base64", "password"])
    if kind == 2:
        return text(random) if random.random() < 0.9 else random.choice(ATTACHED)
    if kind == 3:
        return [value(random, depth - 1) for _ in range(random.randrange(3))]
    if kind == 4:
        return json.dumps(value(random, depth - 1))
    keys = random.sample(random.choice([KEYS, KEYS[len(NAMES) :], [text(random), *"abc", '{"auth":1}']]), 3)
    return {key: value(random, depth - 1) for key in keys}


def test_a_rule_is_tried_on_every_text_that_it_would_match():
    random, matched = Random(1), dict.fromkeys(patterns.RULES, 0)
    for sample in (text(random) for _ in range(5000)):
        tried = patterns.rules_for(sample)
        for rule in patterns.RULES:
            if re.search(rule.pattern, sample):
                assert rule in tried, sample
                matched[rule] += 1
    assert [rule.pattern for rule, times in matched.items() if times < 10] == [], "add it to SHAPES"


@pytest.mark.parametrize("make", [text, value])
def test_the_shortcuts_change_nothing(make, monkeypatch):
    random = Random(2)
    samples = [make(random) for _ in range(2000)]
    quick = list(map(Redactor().value, samples))
    monkeypatch.setattr(redaction, "rules_for", lambda _: patterns.RULES)
    monkeypatch.setattr(redaction, "may_hold_base64", lambda _: True)
    monkeypatch.setattr(redaction, "_are_plain", lambda _: False)
    thorough = Redactor()
    for sample, masked in zip(samples, quick, strict=True):
        assert json.dumps(masked) == json.dumps(thorough.value(sample)), sample
    assert sum(masked != sample for sample, masked in zip(samples, quick, strict=True)) > 500
