"""Redaction skips a detector whose clue is not in the text. That must never change what is found."""

from dataclasses import replace
from random import Random

from studio_tui.core.text.detection import Detectors
from studio_tui.core.text.private import PRIVATE
from tests.export.leaks import HARMLESS, JSON, NAMED

BODY = "a1B2c3D4" * 4
NAMES = """
    passwd passphrase secret credentials authorization cookie db_pass apiKey license_key tokens STRIPE_KEY
    pat psk otp jwt pin_code cvc PHPSESSID mnemonic auth dob birthDate zip postcode tax_id ssn phone tel fax
    cc_num pan iban lastName sort_code driving_licence address_line1 accountNumber""".split()  # noqa: SIM905
VALUES = [
    *(
        "hunter2",
        "tulip",
        "two words",
        "4821",
        BODY,
        BODY * 7,
        f"ghp_{BODY}",
        f"eyJ{BODY}.{BODY}.",
        "a@example.org",
    ),
    *("4111 1111 1111 1111", "DE89370400440532013000", "+49 30 901820", "(415) 555-2671", "data:,abc"),
]


def test_the_clues_hide_nothing():
    thorough = Detectors(*(replace(detector, clue="") for detector in PRIVATE.all))
    random, with_finds = Random(1), 0
    for _ in range(3000):
        text = random.choice([*NAMED, *JSON, *HARMLESS, *["so @@ it"] * 20])
        text = text.replace("password", random.choice(NAMES)).replace("@@", random.choice(VALUES), 1)
        found = thorough.find(text)
        assert PRIVATE.find(text) == found, text
        with_finds += bool(found)
    assert with_finds > 2000
