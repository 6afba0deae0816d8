"""Masks keys, tokens, e-mail addresses and inline media, wherever in a conversation they are."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from stores import jsontext
from stores.models.dialects import decode_message
from stores.models.memory import Checkpoint, Conversation, Failure, History, Record

MEDIA = "[redacted media]"

_SHORT = 64
_SECRET_NAME = (
    r"(?:(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie|[_.-]pass"
    r"|(?:api|access|account|secret|private|signing|encryption|subscription|master|license)[ _-]?key)"
    r"(?:[_-]?(?:base|hash|value|confirmation|\d\d?))?"
    r"|(?-i:_KEY|(?:SECRET|PASSWORD)_[A-Z0-9_]{1,40}+))"
)
_SECRET_KEY = re.compile(rf"{_SECRET_NAME}$|^(?:auth|pass|passwords|secrets|api[_-]?keys)$", re.IGNORECASE)
_SECRETS_KEY = re.compile(rf"{_SECRET_NAME}s$", re.IGNORECASE)
"""Such as `tokens`, which are secret unless they are counts."""
_NAME_HINTS = "pass pwd secret token credential authorization cookie key"
_QUOTE = r"""(?:\\*+["'`])"""
_ASSIGN = r"(?::[ \t]*+(?i:str|string)[ \t]*+=|[:=：][:=>]{0,2}+)"
# A line that names something else is no value, and its own value must be left for its own match.
_NEXT_LINE = r"""(?:(?:[|>][+-]?)?(?:\r?\n|\\n)\s*+(?:- )?+(?![\w"'-]{1,64}+(?::[\s"']|\s?=[^=\n])))"""
_VALUE = (
    rf"(?:(?:bearer|basic|token)[ \t]++)?+{_QUOTE}?+(?!\[[a-z]+-\d+\])"
    r"""((?<=")(?:[^"\\\n]|\\++[^"\n])++|(?<=')[^'\n]++|[^\s"'`&,;\\{\[][^\s"'`&\\]*+)"""
)
# In text that is itself JSON, a word may follow an escape such as \n.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_PREFIXES = (
    "sk- xai- gsk_ pplx- AIza ya29. glpat- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ xoxb- xoxp- xoxa- xapp-"
    " sk_live_ sk_test_ rk_live_ rk_test_ whsec_"
)
_COMMON_PREFIXES = "hf_ npm_ sk_ r8_"
"""These also start ordinary names, so more must follow."""
_LETTER = "A-Za-z0-9\u00c0-\u024f\u0370-\u052f"


class Rule(NamedTuple):
    """`pattern` is tried only on text that holds one of the `hints`, in lower case. Its group is masked."""

    kind: str
    hints: tuple[str, ...]
    pattern: str


def _rule(kind: str, hints: str, pattern: str) -> Rule:
    return Rule(kind, tuple(hints.split()), pattern)


def _any_of(words: str) -> str:
    return "|".join(map(re.escape, words.split()))


# Every pattern runs in linear time: stored text may be megabytes of anything.
_RULES = [
    _rule("media", "data:", r"(?i:data):[\w/+.=;-]{0,200};base64,([A-Za-z0-9+/=_%\\-]++)"),
    _rule("media", "data:", r'\b(?i:data):(?:\w{1,20}/[\w+.=;-]{1,200}+)?(?<!;base64),([^\s")]++)'),
    _rule("media", '"data', r'"data\\*+"\s*+:\s*+\\*+"([A-Za-z0-9+/=]{16,}+)'),
    _rule(
        "secret",
        "-----begin",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|\Z))",
    ),
    _rule("secret", "://", r"://[^\s:/\[\"]*+:(?!\d{1,5}/)([^\s\"]{1,256})@"),
    _rule(
        "secret",
        "-u",
        r"""(?<![\w-])(?:-u ?|--(?:proxy-)?user[ =])\\?["']?[^\s:"']{0,128}+:"""
        r"""([^"'\n]{1,256}+(?=["'](?!\S))|[^\s"']++)""",
    ),
    _rule(
        "secret",
        "cookie",
        rf"(?i)cookie{_QUOTE}?+[ \t]*+{_ASSIGN}[ \t]*+{_QUOTE}?+"
        r"""((?:(?:;[ \t]*+)?+[^\s=;"'\\]{1,128}+=(?:"[^"\n]*+"|[^\s;"'\\]*+))++)""",
    ),
    _rule("secret", "hooks", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]++)"),
    _rule("secret", "bearer basic", r"(?i:bearer|basic)[ \t]++(?![A-Z]?[a-z-]++\b)([\w.~+/=-]{8,}+)"),
    _rule("secret", "eyj", r"(?:(?<![\w-])|(?<=\\[nrt]))(eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*+)"),
    _rule("secret", _PREFIXES.lower(), rf"{_WORD_START}((?:{_any_of(_PREFIXES)})[\w-]{{10,}}+)"),
    _rule("secret", _COMMON_PREFIXES, rf"{_WORD_START}((?:{_any_of(_COMMON_PREFIXES)})[A-Za-z0-9]{{20,}}+)"),
    _rule("secret", "sg.", r"(SG\.[\w-]{16,64}\.[\w-]{16,}+)"),
    _rule("secret", "akia asia", r"((?:AKIA|ASIA)[A-Z0-9]{16})"),
    _rule(  # name = value
        "secret",
        f"{_NAME_HINTS} sig= signature=",
        rf"(?i)(?:{_SECRET_NAME}|[?&](?:key|sig|(?:x-\w{{1,4}}-)?signature))\\*+[\"'`*]{{0,2}}"
        rf"(?:,?\s*+{_QUOTE}?+value{_QUOTE}?+)?[ \t]*+{_ASSIGN}[ \t*]*+{_NEXT_LINE}?+{_VALUE}",
    ),
    _rule(  # names = ["value", "value"]
        "secret",
        _NAME_HINTS,
        rf"(?i){_SECRET_NAME}s?{_QUOTE}?+[ \t]*+{_ASSIGN}\s*+\[\s*+"
        rf"""((?:[,\s]*+{_QUOTE}[^"'\n]*+["'])++)""",
    ),
    _rule(  # ["name", "value"]
        "secret",
        "\", ',",
        rf"""(?i)[\[(]{_QUOTE}[\w-]{{0,40}}?{_SECRET_NAME}{_QUOTE},\s*+{_QUOTE}([^"'\\\n]++){_QUOTE}[\])]""",
    ),
    _rule("secret", "--", rf"(?i)(?<![\w-])-(?=-)[\w-]{{0,40}}?{_SECRET_NAME}[ \t]++(?!-){_VALUE}"),
    _rule(
        "secret",
        "</",
        rf"(?i)<[\w:.-]{{0,40}}?{_SECRET_NAME}(?:\s[^<>]{{0,200}}+)?>\s*+((?:<!\[CDATA\[)?+[^<]++)</",
    ),
    _rule(
        "email",
        "@ %40",
        rf"(?:\\[nrt]|(?<![{_LETTER}_.+-]))([{_LETTER}_.+-]++(?:'[{_LETTER}_.+-]++)?+(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}+\.){{1,10}}[^\W\d_\u2e80-\U0010ffff]{{2,}}+)",
    ),
    _rule("email", "@", r"(?<!\w)(\w++@(?:[\w-]{1,63}+\.){1,10}[^\W\d_]{2,}+)"),
]
_BASE64_RUN = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,}+(?:\r?\n|\\n)?+)++=*+")
_BASE64_LENGTH = 200


class Redactor:
    """The same value always gets the same number, so that users and refs stay apart and stay matched."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)
        self._short_text = lru_cache(maxsize=4096)(self._text)  # keys, roles and names come again and again

    def head(self, history: History) -> History:
        """All but its records."""
        conversation, checkpoint = history.conversation, history.checkpoint
        masked = {name: self.value(value) for name, value in vars(conversation).items()}
        failures = [
            Failure(*map(self.value, (one.run_id, one.created_at, one.error, one.raw_messages)))
            for one in history.failures
        ]
        checkpoint = checkpoint and Checkpoint.decode(self.value(checkpoint.raw))
        return History(Conversation(**masked), [], failures, checkpoint)

    def record(self, record: Record) -> Record:
        position, message = record.position, record.message
        role, run_id, created_at = map(self.value, (record.role, record.run_id, record.created_at))
        masked = Record(position, role, run_id, record.turn, created_at, None)
        if message is None:
            return replace(masked, raw=self.value(record.raw), error=self.value(record.error))
        raw = self.value(message.raw)
        masked.message = message if raw == message.raw else decode_message(raw)
        return masked

    def value(self, value: Any) -> Any:
        """A masked copy."""
        if type(value) is str:
            return self._short_text(value) if len(value) <= _SHORT else self._text(value)
        if type(value) is list:
            return [self._item(item) for item in value]
        if type(value) is not dict:
            return value
        name = value.get("name", value.get("key"))  # as in {"name": "Authorization", "value": …}
        return {
            self.value(key): self._named(name if key == "value" and type(name) is str else key, item)
            for key, item in _without_media(value).items()
        }

    def _item(self, item: Any) -> Any:
        """Headers are often a list of pairs."""
        if type(item) is list and len(item) == 2 and type(item[0]) is str and _names_a_secret(item[0]):
            return [self.value(item[0]), self._secret(item[1])]
        return self.value(item)

    def _named(self, name: str, value: Any) -> Any:
        is_secret = _names_a_secret(name) or (_names_secrets(name) and _has_text(value))
        return self._secret(value) if is_secret else self.value(value)

    def _secret(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.value(key): self._secret(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._secret(item) for item in value]
        return (
            value
            if value is None or value == "" or isinstance(value, bool)
            else self._mask("secret", str(value))
        )

    def _text(self, text: str) -> str:
        # A tool's result or a scope key is often JSON in a string, where escapes would hide things.
        if text.startswith(("{", "[")) and not isinstance(parsed := jsontext.loads_or_text(text), str):
            with suppress(RecursionError):
                masked = self.value(parsed)
                return text if masked == parsed else jsontext.dumps(masked)
        lowered = text.lower()
        for kind, hints, pattern in _RULES:
            for hint in hints:
                if hint in lowered:
                    text = re.sub(pattern, lambda found: self._mask_in(kind, found), text)  # noqa: B023
                    break
        return _BASE64_RUN.sub(_mask_base64, text) if len(text) >= _BASE64_LENGTH else text

    def _mask_in(self, kind: str, found: re.Match[str]) -> str:
        before, after = found[0][: found.start(1) - found.start()], found[0][found.end(1) - found.start() :]
        return f"{before}{MEDIA if kind == 'media' else self._mask(kind, found[1])}{after}"

    def _mask(self, kind: str, value: str) -> str:
        numbers = self._numbers[kind]
        return f"[{kind}-{numbers.setdefault(value, len(numbers) + 1)}]"


@lru_cache(maxsize=4096)
def _names_a_secret(key: str) -> bool:
    return bool(_SECRET_KEY.search(key))


@lru_cache(maxsize=4096)
def _names_secrets(key: str) -> bool:
    return bool(_SECRETS_KEY.search(key))


def _has_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str)


def _without_media(part: dict[str, Any]) -> dict[str, Any]:
    """Base64 is under `data` in both dialects; an attached text is under `text`, one level down."""
    kind = part.get("type")
    if kind in ("base64", "data", "image", "file", "audio") and type(part.get("data")) is str:
        return part | {"data": MEDIA}
    if kind in ("document", "file"):
        for key in ("source", "data"):
            if isinstance(payload := part.get(key), dict) and "text" in payload:
                return part | {key: payload | {"text": MEDIA}}
    return part


def _mask_base64(found: re.Match[str]) -> str:
    return MEDIA if len(found[0]) >= _BASE64_LENGTH else found[0]
