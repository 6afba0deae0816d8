"""What the name of a key, variable or option says about its value: `dbPass` is secret, `token_count` not."""

import re
from functools import lru_cache

from studio_tui.core.text.detection import Kind

_PASSWORD = (
    "pass_?(?:word|wort|wd|phrase|code)|pwd|kennwort|contrase[nñ]a|mot_de_passe"
    "|пароль|パスワード|密码|비밀번호"
)
_SECRET_KEY = (
    "(?:api|access|account|secret|private|priv|signing|encryption|subscription|master|licen[cs]e|auth|role"
    "|admin|app|service)_?key"
)
_ALWAYS_SECRET = re.compile(
    rf"(?:{_PASSWORD}|{_SECRET_KEY}|secret|credential|authori[sz]ation|requirepass|sshpass)s?(?:_|$)"
)
"""These words count wherever they are in a name."""
_SECRET_AT_END = (
    r"(?:token|cookie|(?:db|pg|ftp|smtp|user|store|key|root|admin)pass|sessid"
    r"|(?<![^_])(?:pass|pw|psk|(?<=_)sk|pat|pin|cvv|cvc|otp|totp|jwt|auth|bearer|creds|senha|mnemonic|seed_phrase"
    r"|jsessionid|(?:pin|otp|mfa|2fa|auth|access|security|recovery|backup|verification)_?code"
    r"|security_answer)|_key)s?"
)
_ENDS_IN_SECRET = re.compile(rf"{_SECRET_AT_END}$")
_HOLDS_SECRET = re.compile(rf"{_SECRET_AT_END}_")
_VARIANT = re.compile(
    r"(?:_(?:\d+|v|prod|production|live|dev|development|test|staging|stage|qa|local|sandbox|old|new|backup"
    r"|primary|secondary|value|string|str|raw|plain|hash|base|b|hex|pem|json|data|confirmation))+$"
)
"""Endings that say which secret it is, or how it is written."""
_ABOUT_A_SECRET = re.compile(
    r"_(?:ids?|names?|type|kind|count|len|length|size|url|uri|endpoint|host|port|path|file|dir|arn|ref|env"
    r"|var|version|expires|expiry|expiration|expired|at|in|date|time|timeout|ttl|days|seconds|ms|age|policy"
    r"|required|enabled|disabled|valid|limit|budget|usage|used|min|max|field|label|input|placeholder|prefix"
    r"|format|pattern|regex|reset|change|changed|method|mode|provider|manager|store|helper|strength|status"
    r"|error|errors|failed|scope|scopes|source|user|username|email|domain|region|algorithm|authentication"
    r"|attempts|details|sock|server|service|class|encoder|hasher|validator|validators|rotation|py|js|ts"
    r"|txt|yaml|yml)$"
    r"|^(?:is|has|use|no|show|require|requires|reset|change|forgot|get|check|validate|verify|allow|test)_"
    r"(?:password|credentials?|auth|token|pin)$|allow_credentials$|^oldpwd$"
    r"|(?<![^_])(?:primary|foreign|unique|sort|partition|range|hash|row|index|cache|lookup|scope|object|s_3"
    r"|idempotency|dedup|dedupe|routing|public|pub|publishable|host|issue|project|translation|message|group"
    r"|tenant|state|output|input|config|metadata|tag|parameter|item|field|file|query|by|of|the|duplicate"
    r"|missing|unknown|ctrl|alt|shift|meta|hot|arrow|dict|map|parent|child|first|last|next|start|end)_keys?$"
    r"|(?<![^_])(?:max|min|num|per|first|eos|bos|pad|unk|sep|stop|cancel|cancellation|unexpected|input|output"
    r"|total|prompt|completion|cached|reasoning)_tokens?$"
    r"|(?<![^_])(?:first|second|render|boarding|day|gpio|led|map|version)_(?:pass|pin)$"
)
_PERSONAL: dict[Kind, str] = {
    "phone": r"(?:(?:tele|cell)?phone|mobile|tel|fax|msisdn|whatsapp)(?:_?(?:number|no|num))?",
    "card": r"(?:card|cc)_?(?:number|no|num)|credit_?card|pan",
    "iban": "iban",
    "personal": (
        r"dob|date_?of_?birth|birth_?(?:date|day|place)|place_of_birth|geburtsdatum"
        r"|street(?:_?(?:address|name|number))?|address_?line|(?:post(?:al)?|zip)_?code"
        r"|^(?:address|zip)|(?:home|postal|mailing|billing|shipping|delivery|customer|residential)_?address"
        r"|(?:ssn|social_?security|passport|national_?(?:id|identity|insurance)|nino|tax_?(?:payer_)?id"
        r"|driv(?:ers?|ing)_?(?:s_)?licen[cs]e|id_card|aadhaar|cpf|bank_?account"
        r"|tin|bsn|dni|personnummer)(?:_?(?:number|no|num|id))?"
        r"|(?:account|routing|tax|nhs|id|personal|house)_?number|sort_?code"
        r"|(?:first|last|full|legal|given|family|maiden|sur)_?name"
    ),
}
_PERSONAL_NAMES = {kind: re.compile(rf"(?<![^_])(?:{names})$") for kind, names in _PERSONAL.items()}
_ID_NAME = re.compile(
    r"(?<![^_])(?:(?:[a-z]*id|ref|sha|hash|digest|checksum|etag|commit|model)s?|scope_key|order(?:_number|_no)?)$"
)
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)|(?<=\d)(?=[A-Z])")
_LONGEST = 120

HINT = (
    "(?:(?:(?i-u:pass|pwd|kennwort|contrase|senha|key|secret|cred|auth|token|cookie|sessid|sessionid|signature"
    "|bearer|mnemonic|seed|code|phone|mobile|msisdn|whatsapp|card|ccn|iban|birth|geburt|street|address"
    "|answer|nummer|social|national|taxid|licen|aadhaar|account|number"
    "|(?:first|last|full|legal|given|family|maiden|sur)[_ .-]?name)"
    r"|ароль|АРОЛЬ|パスワード|密码|비밀번호)[0-9A-Za-z_.\x{c0}-\x{24f}-]*"
    "|(?i-u:pw|psk|pat|pin|cvv|cvc|otp|jwt|sig|tel|fax|cc|pan|dob|zip|ssn|nino|tax|cpf|_sk|tin|bsn|dni)s?"
    "(?:[0-9A-Z_.-][0-9A-Za-z_.-]*)?)"
)
"""A clue that fits the end of every name that has a kind."""


@lru_cache(maxsize=8192)
def kind_named(name: str) -> Kind | None:
    """What a value under this name is, if it must not be shared."""
    words = _words(name)
    stem = _VARIANT.sub("", words)
    for kind, names in _PERSONAL_NAMES.items():
        if names.search(stem):
            return kind
    if _ABOUT_A_SECRET.search(stem):
        return None
    # An environment variable may end in anything, as GITHUB_TOKEN_ACME does.
    is_secret = _ALWAYS_SECRET.search(stem) or _ENDS_IN_SECRET.search(stem)
    return "secret" if is_secret or (name.isupper() and _HOLDS_SECRET.search(stem)) else None


def is_plainly_secret(name: str) -> bool:
    """Whether even an ordinary word is a secret under this name. A `token` may be a parser's."""
    return bool(_ALWAYS_SECRET.search(_words(name)) or re.search("(?i)[a-z_]pass$", name))


def rules_out(name: str, value: str) -> bool:
    """Whether the name has another meaning with this value: `thinkingTokens: 120`, `sortingKey: "name"`."""
    lowered = name.lower()
    if lowered.endswith(("tokens", "keys", "cookies")) and not re.search("[A-Za-z].*[A-Za-z]", value[:100]):
        return True
    if lowered.endswith(("fullname", "full_name")):
        return " " not in value  # Repositories and classes have them too.
    is_some_key = lowered.endswith(("key", "keys")) and len(name) > 4 and not name.isupper()
    return is_some_key and not is_plainly_secret(name) and bool(re.fullmatch(r"[A-Za-z_.]{1,15}", value))


@lru_cache(maxsize=8192)
def names_an_id(name: str) -> bool:
    """Whether a value under this name may look random without being secret."""
    return bool(_ID_NAME.search(_words(name)))


def _words(name: str) -> str:
    """The name as lower-case words with `_` between them."""
    return _WORD_BREAK.sub("_", name[-_LONGEST:].replace("İ", "I")).strip("_").lower()
