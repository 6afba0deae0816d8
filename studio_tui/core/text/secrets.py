"""What secrets, addresses and media look like in text, and quick ways to tell that a text has none."""

import re
from functools import lru_cache
from typing import NamedTuple

from studio_tui.core.text.folding import Span

_SECRET_NAME = (
    r"(?:(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie|[_.-]pass"
    r"|(?:api|access|account|secret|private|signing|encryption|subscription|master|license)[ _-]?key)"
    r"(?:[_-]?(?:base|hash|value|confirmation|\d\d?))?"
    r"|(?-i:_KEY|(?:SECRET|PASSWORD)_[A-Z0-9_]{1,40}+))"
)
_SECRET_KEY = re.compile(rf"{_SECRET_NAME}$|^(?:auth|pass|passwords|secrets|api[_-]?keys)$", re.IGNORECASE)
_SECRETS_KEY = re.compile(rf"{_SECRET_NAME}s$", re.IGNORECASE)
"""Such as `tokens`, which are secret unless they are counts."""
_NAME_HINT = "pass|pwd|secret|token|credential|authorization|cookie|key"
_ASSIGNED_HINT = rf"""(?:{_NAME_HINT}|sig)[\w-]{{0,60}}+(?:[\s\\"'`*,]|value)*+[:=：]"""
_ASSIGNS = ":|=|："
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
    """`pattern` is slow, so it is tried only on text with the `clue` and the `hint`. Its group is masked."""

    kind: str
    clue: str
    """Found in every match. Each branch starts with one rare character, which `re` finds fast."""
    hint: str
    """Found in every match, once that is folded to lower case."""
    pattern: str


def _prefixed(prefixes: str, rest: str) -> Rule:
    words = [re.escape(word) for word in prefixes.split()]
    clue = "|".join(word if word[0].isupper() else f"[{word[-1]}](?<={word})" for word in words)
    return Rule("secret", clue, "", f"{_WORD_START}((?:{'|'.join(words)}){rest})")


# Every pattern runs in linear time: stored text may be megabytes of anything.
RULES = [
    Rule("media", ":", "data:", r"(?i:data):[\w/+.=;-]{0,200};base64,([A-Za-z0-9+/=_%\\-]++)"),
    Rule("media", ":", "data:", r'\b(?i:data):(?:\w{1,20}/[\w+.=;-]{1,200}+)?(?<!;base64),([^\s")]++)'),
    Rule("media", ":", '"data', r'"data\\*+"\s*+:\s*+\\*+"([A-Za-z0-9+/=]{16,}+)'),
    Rule(
        "secret",
        "--",
        "-----begin",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|\Z))",
    ),
    Rule("secret", "@", "://", r"://[^\s:/\[\"]*+:(?!\d{1,5}/)([^\s\"]{1,256})@"),
    Rule(
        "secret",
        ":",
        "-u",
        r"""(?<![\w-])(?:-u ?|--(?:proxy-)?user[ =])\\?["']?[^\s:"']{0,128}+:"""
        r"""([^"'\n]{1,256}+(?=["'](?!\S))|[^\s"']++)""",
    ),
    Rule(
        "secret",
        _ASSIGNS,
        "cookie",
        rf"(?i)cookie{_QUOTE}?+[ \t]*+{_ASSIGN}[ \t]*+{_QUOTE}?+"
        r"""((?:(?:;[ \t]*+)?+[^\s=;"'\\]{1,128}+=(?:"[^"\n]*+"|[^\s;"'\\]*+))++)""",
    ),
    Rule("secret", "/", "hooks", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]++)"),
    Rule(
        "secret",
        "b(?i:earer|asic)|B(?i:earer|asic)",
        "",
        r"(?i:bearer|basic)[ \t]++(?![A-Z]?[a-z-]++\b)([\w.~+/=-]{8,}+)",
    ),
    Rule("secret", "J(?<=eyJ)", "", r"(?:(?<![\w-])|(?<=\\[nrt]))(eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*+)"),
    _prefixed(_PREFIXES, r"[\w-]{10,}+"),
    _prefixed(_COMMON_PREFIXES, "[A-Za-z0-9]{20,}+"),
    Rule("secret", r"SG\.", "", r"(SG\.[\w-]{16,64}\.[\w-]{16,}+)"),
    Rule("secret", "AKIA|ASIA", "", r"((?:AKIA|ASIA)[A-Z0-9]{16})"),
    Rule(  # name = value
        "secret",
        _ASSIGNS,
        _ASSIGNED_HINT,
        rf"(?i)(?:{_SECRET_NAME}|[?&](?:key|sig|(?:x-\w{{1,4}}-)?signature))\\*+[\"'`*]{{0,2}}"
        rf"(?:,?\s*+{_QUOTE}?+value{_QUOTE}?+)?[ \t]*+{_ASSIGN}[ \t*]*+{_NEXT_LINE}?+{_VALUE}",
    ),
    Rule(  # names = ["value", "value"]
        "secret",
        _ASSIGNS,
        _ASSIGNED_HINT,
        rf"(?i){_SECRET_NAME}s?{_QUOTE}?+[ \t]*+{_ASSIGN}\s*+\[\s*+"
        rf"""((?:[,\s]*+{_QUOTE}[^"'\n]*+["'])++)""",
    ),
    Rule(  # ["name", "value"]
        "secret",
        rf"\[{_QUOTE}|\({_QUOTE}",
        _NAME_HINT,
        rf"""(?i)[\[(]{_QUOTE}[\w-]{{0,40}}?{_SECRET_NAME}{_QUOTE},\s*+{_QUOTE}((?<=`)[^`\\\n]++|[^"'\\\n]++){_QUOTE}[\])]""",
    ),
    Rule(
        "secret", "--", _NAME_HINT, rf"(?i)(?<![\w-])-(?=-)[\w-]{{0,40}}?{_SECRET_NAME}[ \t]++(?!-){_VALUE}"
    ),
    Rule(
        "secret",
        "</",
        _NAME_HINT,
        rf"(?i)<[\w:.-]{{0,40}}?{_SECRET_NAME}(?:\s[^<>]{{0,200}}+)?>\s*+((?:<!\[CDATA\[)?+[^<]++)</",
    ),
    Rule(
        "email",
        "@|%40",
        "",
        rf"(?:\\[nrt]|(?<![{_LETTER}_.+-]))([{_LETTER}_.+-]++(?:'[{_LETTER}_.+-]++)?+(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}+\.){{1,10}}[^\W\d_\u2e80-\U0010ffff]{{2,}}+)",
    ),
    Rule("email", "@", "", r"(?<!\w)(\w++@(?:[\w-]{1,63}+\.){1,10}[^\W\d_]{2,}+)"),
]
_TESTS = [(rule, re.compile(rule.clue).search, re.compile(rule.hint).search) for rule in RULES]
_ANY_CLUE = re.compile("|".join(dict.fromkeys(rule.clue for rule in RULES)))
_TIME = re.compile("[0-9TZ:.-]+")
BASE64_RUN = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,}+(?:\r?\n|\\n)?+)++=*+")
BASE64_LENGTH = 200


def rules_for(text: str) -> list[Rule]:
    """Those that can match, in order. Most text is ruled out by one search."""
    if not _ANY_CLUE.search(text) or _TIME.fullmatch(text):
        return []
    folded = text.replace("İ", "i").replace("ı", "i").casefold()  # as `re` does, when it ignores case
    return [rule for rule, clue, hint in _TESTS if clue(text) and hint(folded)]


def may_hold_base64(text: str) -> bool:
    """A run that is long enough has no space, and covers one of these stretches."""
    half = BASE64_LENGTH // 2
    starts = range(0, len(text) - half + 1, half)
    return any(text.find(" ", start, start + half) < 0 for start in starts)


@lru_cache(maxsize=4096)
def names_a_secret(key: str) -> bool:
    return bool(_SECRET_KEY.search(key))


@lru_cache(maxsize=4096)
def names_secrets(key: str) -> bool:
    return bool(_SECRETS_KEY.search(key))


MASK = "[secret]"


def find_secrets(text: str) -> list[Span]:
    """Where the text has keys, tokens and passwords, in order. The spans do not overlap."""
    rules = [rule for rule in rules_for(text) if rule.kind == "secret"]
    spans: list[Span] = []
    for start, end in sorted(found.span(1) for rule in rules for found in re.finditer(rule.pattern, text)):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def mask_secrets(text: str) -> str:
    """The text with `[secret]` in place of each secret. Addresses and phone numbers stay."""
    for start, end in reversed(find_secrets(text)):
        text = f"{text[:start]}{MASK}{text[end:]}"
    return text
