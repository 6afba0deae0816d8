"""The one finder of keys, tokens and passwords, for redaction and for recall."""

from collections.abc import Callable, Iterable

from studio_tui.core.text.columns import COLUMNS
from studio_tui.core.text.commands import ARGUMENT, COMMANDS, TOKEN_AS_USER, UNMASKED
from studio_tui.core.text.detection import Detectors, Found, by_pattern, replaced
from studio_tui.core.text.named_values import NAMED_VALUES
from studio_tui.core.text.randomness import RANDOM_TOKENS

MASK = "[secret]"

_PREFIX = (
    r"sk-|xai-|gsk_|pplx-|AIza|ya29\.|glpat-|gh[pousr]_|github_pat_|xox[bpaers]-|xapp-|[sr]k_(?:live|test)_"
    r"|whsec_|tvly-|pcsk_|lsv2_|shp(?:at|ss|ca|pa)_|GOCSPX-|sb_secret_|dckr_pat_|do[por]_v1_|nvapi-|hvs\."
    r"|glsa_|lin_api_|pypi-AgE|AGE-SECRET-KEY-"
)
_COMMON_PREFIX = "hf_|npm_|sk_|r8_|sbp_|ntn_|dapi"
"""These also start ordinary names, so more must follow."""

_BY_SYNTAX = (
    by_pattern(
        "secret",
        "-----BEGIN",
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|\Z)",
    ),
    # In `https://TOKEN:x-oauth-basic@host`, the user is the secret.
    by_pattern(
        "secret",
        "://[^ ]*@",
        rf"""://{UNMASKED}(?:([^\s:"@]{{1,256}}+):{TOKEN_AS_USER}@"""
        rf"""|(?<=[ps]://)(?=[^\s:/"@]*\d)([\w%-]{{8,256}}+)@)""",
    ),
    # Only a web address has a port and a path before an `@` that ends no password.
    by_pattern(
        "secret",
        "://[^ ]*@",
        r"""(?:(?<!http)(?<!https)://[^\s:/\["\uffff]{0,256}+:|://[^\s:/\["\uffff]{0,256}+:(?!\d{1,5}/))"""
        rf"""{UNMASKED}([^\s"]{{1,256}})@""",
    ),
    # Even there, a name without a dot is a user if a host and a path follow the `@`.
    by_pattern(
        "secret",
        "://[^ ]*@",
        r"://(?!localhost)[\w-]{1,64}+:(\d{1,5}/[^\s/@\uffff]{1,256}+)@[A-Za-z][\w.-]{0,256}+[:/]",
    ),
    by_pattern("secret", r"@(?:tcp|unix)\(", rf"(?<!\w)\w{{1,64}}+:{UNMASKED}(\S{{1,256}}?)@(?:tcp|unix)\("),
    by_pattern("secret", "oracle:|sqlplus ", rf"(?:oracle:\w{{3,4}}:|sqlplus )\w++/{UNMASKED}([^\s@]++)"),
    # A line of `.pgpass`.
    by_pattern("secret", ":[56]432:", rf"(?<=[\w*]):[56]432:[\w*-]++:[\w*.@-]++:{UNMASKED}([^\s\"']++)"),
    *COMMANDS,
    by_pattern(
        "secret",
        "(?i)identified |set password ",
        r"(?i:identified (?:with \w{1,40} )?by (?:password )?"
        rf"""|set password (?:for \S{{1,80}}+ )?= ?(?:password\()?)(?=\\?["']){ARGUMENT}""",
    ),
    # A user and a password, as the arguments of a call.
    by_pattern(
        "secret",
        r"(?i-u:auth|login|credential)s?[ =]*\(",
        r"""(?i:auth|login|credential)s?[ =]{0,3}\([\w.@"'-]{1,80}+, ?(?:"([^"\n]++)"|'([^'\n]++)')\)""",
    ),
    by_pattern(
        "secret",
        "hooks",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]++)",
    ),
)
"""Secrets that their place in a command or an address gives away."""

_BY_SHAPE = (
    by_pattern(
        "secret",
        "(?i)(?:bearer|basic)[ \t]",
        r"(?i:bearer|basic)[ \t]++(?![A-Z]?[a-z-]++\b|[A-Z_]++\b)([\w.~+/=-]{8,}+)",
    ),
    by_pattern("secret", "eyJ", r"(?<![\w-])eyJ[\w-]{8,}+(?:\.[\w-]*+){2}(?:(?:\.[\w-]++){2})?"),
    by_pattern(
        "secret",
        f"{_PREFIX}|{_COMMON_PREFIX}",
        rf"(?a)(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}}))"
        rf"(?!sk-(?:ecdsa|ssh|learn))(?:(?:{_PREFIX})[\w-]{{10,}}+|(?:{_COMMON_PREFIX})[A-Za-z0-9]{{20,}}+)",
    ),
    by_pattern("secret", r"SG\.", r"SG\.[\w-]{16,64}\.[\w-]{16,}+"),
    by_pattern("secret", "AKIA|ASIA", r"(?:AKIA|ASIA)[A-Z0-9]{16}"),
    # A Telegram bot's token, and a password's hash.
    by_pattern(
        "secret", "[0-9]:[0-9A-Za-z_-]{30}", r"(?:(?<=bot)|(?<![\w:.-])(?=\d++:AA))\d{6,12}:[\w-]{30,}+"
    ),
    by_pattern("secret", r"\$[0-9ay]", r"\$(?:2[aby]|[156y]|argon2\w{1,2}|apr1)\$[\w./$=,+]{20,}+"),
)
"""Secrets that a vendor's prefix or a standard gives away."""

SECRETS = (*_BY_SYNTAX, *COLUMNS, NAMED_VALUES, *_BY_SHAPE)
"""Every detector but `RANDOM_TOKENS`, which would take a random id for a secret."""
_DETECTORS = Detectors(*SECRETS, RANDOM_TOKENS)


def find_secrets(text: str, echoes: Callable[[str], Iterable[Found]] | None = None) -> list[Found]:
    """The keys, tokens and passwords in a text, in order. Personal data is none of them."""
    return [found for found in _DETECTORS.find(text, echoes) if found.kind == "secret"]


def mask_secrets(text: str) -> str:
    """The text with `[secret]` in place of each secret. Addresses and phone numbers stay."""
    return replaced(text, find_secrets(text), lambda _: MASK)
