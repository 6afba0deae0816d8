"""Finds values by the name beside them, in text of any syntax: code, configuration, logs and prose."""

import re
from collections.abc import Iterator

from stores.patterns import searcher
from studio_tui.core.text.detection import MASKS, TAKEN, Detector, Found, Kind
from studio_tui.core.text.names import HINT, is_plainly_secret, kind_named, rules_out

_QUOTE = r"""(?:\\{0,7}+["'`])"""
_NAME = re.compile(
    r"(?<![\w.-])(?i:(?:api|access|secret|private|licen[cs]e|date of|card|account|phone|social security"
    r"|national|tax|passport|first|last|security|zip|postal|routing|home|shipping|billing|delivery|mot de"
    r"|verification|recovery)"
    r" (?=(?:key|birth|number|id|name|code|address|passe)\b))?+[\w.-]++"
)
_STRETCH = re.compile(r"[\w. -]++")
_TYPE = r"(?:[ \t]*+:[ \t]*+&?(?:str|[Ss]tring|SecretStr|bytes|Optional\[str\])(?: \| None)?| string)"
_ASSIGN = (
    r"(?:(?:[?+]|\|\||\?\?)?=[=>]{0,2}+|:=|:-(?=[^\s}]++\})|:(?!:|//)|：|%3[Dd]|->|(?:\|\||\?\?)(?= ?[\"']))"
)
_FIELD = rf"(?:,?\s*+{_QUOTE}?+\w{{1,30}}+{_QUOTE}?+ ?[:=] ?{_QUOTE}?+[\w-]{{1,40}}+{_QUOTE}?+)"
_NAME_END = rf"{_QUOTE}?+(?:\](?:\[\d*\])?+|%5[Dd]|\*\*)?+"
_LINK = re.compile(
    # name: DB_PASSWORD, value: …
    rf"(?P<field>{_QUOTE}?+{_FIELD}{{0,3}}?,?\s*+{_QUOTE}?+"
    rf"(?i:[a-z]{{0,12}}value|answer|default){_QUOTE}?+[ \t]*+[:=][ \t]*+)"
    # password = …
    rf"|(?P<assigned>{_NAME_END}{_TYPE}?(?: provided| for \S{{1,60}}?(?: \S{{1,60}}?)?)?"
    rf"[ \t]*+{_ASSIGN}(?:\*\*)?[ \t]*+)"
    # setPassword("…"), and a field of a multipart form.
    rf"|(?P<wrapped>\((?={_QUOTE})|\"(?: *+\r|\n){{2,4}}+)"
    # ("password", "…")
    rf"|(?P<listed>{_QUOTE},\s*+(?={_QUOTE}))"
    # <password>…</password>
    r"|(?P<element>(?:\s[^<>]{0,200}+)?>\s*+(?:<!\[CDATA\[)?+(?=[^<]{1,4096}+</))"
    # password …
    r"|(?P<spaced>(?: for [\w.@-]{1,60}(?: [\w.@-]{1,60})??(?= is))?(?: (?:is|was|to|ist|est|es)(?: now)?:?)?"
    r"[ \t]++(?:\|[ \t]++)?)"
)
_NEXT_LINE = re.compile(
    r"""(?:[|>][+-]?)? ?[\r\n]\s*+(?:- )?+(?![\w"'-]{1,64}+(?::[\s"']|\s?=[^=\n]))"""
    r"""(?=\S++ ?(?:[\r\n]|$)|["']\w)"""
)
_LIST = re.compile(rf"""\[\s*+((?:[,\s]*+{_QUOTE}[^"'\n]*+["'])++)""")
_ITEM = re.compile(rf"""{_QUOTE}([^"'\n]*?){_QUOTE}""")
_VALUE_BEFORE = re.compile(r"""(?i)value\\*+": ?\\*+"([^"\n]+?)\\*+",\s*+\\*+"(?:name|key)\\*+": ?\\*+"$""")
_QUOTED = re.compile(
    rf"""[bfrEN@]?(?P<quote>\"\"\"|'''|{_QUOTE}|[“‘«「])"""
    r"""((?:''(?=\w)|(?!(?P=quote))(?:\\\\\\"|\\.|[^\n”’»」]))*+)"""
)
_AFTER_A_STRING = re.compile(r"[)\]][\s,;)]|[)\]]$|, | ?\+ ")
"""Follows a quote that closes a string with the name in it, as in `input("Password: ")`."""
# A bare value ends at a space, at a closing quote, or where the next field starts.
_BARE, _BARE_IN_A_FORM = (
    re.compile(
        rf"(?:(?![{between_fields}][\w.%\[\]-]{{1,40}}+(?: Id| ID)?=|"
        r""",\\*+["']|\\*+["'`](?![\w!@#$%^&*])|</)[^\s，。])++"""
    )
    for between_fields in (";,", "&;,")
)
_WORDS_TO_LINE_END = re.compile(r"[^\W\d]++(?: [^\s=:#(][^\s=:]*+){1,24}+(?= ?(?:[\r\n]|$| #))")
_PHRASE = re.compile(r"""(?:(?![,;]? [\w-]{1,30}+[:=]|&\w+=|\. [A-Z]|[;|"`<{}\\\r\n]| and ).){1,120}+""")
_SCHEME = re.compile(
    r"(?i:bearer|basic|token|api-?key|key|bot|digest|negotiate|ntlm|oauth|ssws|aws4-hmac-sha256)[ \t]++(?=\S)"
)
_PARAMETERS = re.compile(
    r"""(?:(?:[;,][ \t]*+)?+[^\s=;,"'\\]{1,128}+=(?:"[^"\n]*+"|(?:[^\s,"'\\;]|;(?=[\w-]{1,40}+[;,]))*+))++"""
)
_UNKNOWN_SCHEME = re.compile(r"""[A-Za-z][\w-]{1,30}+ (?![a-z]++\b(?![\w-]))[^\s"'\\]++(?<!:)""")

_REFERENCE = re.compile(
    r"(?:\$?\{[A-Za-z_.]*+\}[:/]?)++|\$\{[^}]*+\}++|\$\(.*|\$[A-Z_][A-Z\d_]*+"
    r"|\{\{.*\}\}|%\w++%|%s|\$\d|<[\w -]++>|[*xX•.…]++"
)
_CODE = re.compile(
    r"""\$[{(]|\{\{|<[A-Za-z_ -]{1,40}>|\{(?:[\s"'\\}]|\w+[:=])|[\[(](?:[\s\])"']|$)"""
    r"""|(?:(?:[A-Za-z_$][\w$]{0,40}+(?:\??\.|::|->)){1,6}+\w{1,40}+|[A-Za-z_]{1,40}+)"""
    r"""(?:[(\[](?:["'\s)]|[\w.]{1,60}+[,)\]=(](?!\w{1,60}+(?:\s|$)))|<[A-Za-z]+>)"""
    r"|(?:self|this|cls|process|os|req|request|config|settings|args|opts|options|env|var|data|user)\.[A-Za-z_]"
)
_VARIABLE = re.compile(
    r"[(\[]?(?P<word>_*+[A-Za-z]?[a-z]{1,14}+(?:(?:[._]++[A-Za-z]|[A-Z])[a-z]{1,14}+){0,8}+"
    r"|[A-Z]++(?:_[A-Z]++)++|[Aa])"
    r"(?:(?P<follows>[,;)](?!\w)|[\[(]| [=|]| ?\})|(?=[\s:]|$))"
)
_NO_VALUES = frozenset(
    """
    none null nil undefined true false yes no on off n/a str string int bool boolean number bytes any text
    varchar optional required missing invalid incorrect wrong expired empty unset hidden redacted masked
    ok denied failed error not must should cannot is was has await new return raise pass continue break
    lambda function async if include omit same-origin user username email name bearer basic weak strong
    correct valid safe secure different too
    """.split()  # noqa: SIM905
)
_NETWORK_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+|0x|localhost|[^\sT]*(?:@|:[\d/:]|[a-z]\.[a-z]{2})")
_UNLIKE_A_WORD = re.compile(r"(?=.{6})(?:.*[^\W\d_].*\d|\d+[^\W\d_]{3}|.*\w[!@#$%^&*+]+\w)")


def is_placeholder(value: str) -> bool:
    """Whether it only stands where a value would: `${TOKEN}`, `<your key>`, `***`, or one of our masks."""
    return not value.strip() or bool(_REFERENCE.fullmatch(value) or MASKS.fullmatch(value))


def can_be(kind: Kind, value: str) -> bool:
    """Whether a value under a name of this kind is one: `pass: 12` is a count, and `phone: Pixel` a model."""
    if not value.strip() or MASKS.match(value) or value.startswith(TAKEN):
        return False
    if kind in ("phone", "card", "iban"):
        return sum(map(str.isdigit, value)) >= 6
    if kind == "personal":
        return not _NETWORK_ADDRESS.match(value[:200])
    return not (len(value) <= 2 and value.isdigit())


def is_ordinary_word(value: str) -> bool:
    """Whether it is what code and messages say about a secret, such as `None` or `required`."""
    return value.lower() in _NO_VALUES


def _find(text: str) -> Iterator[Found]:
    done = 0
    for name in _hinted_names(text):
        if name.start() < done or not (kind := _kind_of(name)):
            continue
        link = _LINK.match(text, name.end())
        for found in _values_of(name, link, kind):
            done = max(done, found.end)
            value = text[found.start : found.end]
            if can_be(kind, value) and not (is_placeholder(value) or rules_out(name[0], value)):
                yield found


def _hinted_names(text: str) -> Iterator[re.Match[str]]:
    """The words that may be names. A stretch of prose without any is skipped at once."""
    has_hint = searcher(HINT)
    for stretch in _STRETCH.finditer(text):
        if has_hint(stretch[0]):
            yield from (name for name in _NAME.finditer(text, *stretch.span()) if has_hint(name[0]))


def _values_of(name: re.Match[str], link: re.Match[str] | None, kind: Kind) -> Iterator[Found]:
    text = name.string
    if link and link["assigned"] and (items := _LIST.match(text, link.end())):
        yield from (Found(*item.span(1), kind) for item in _ITEM.finditer(text, *items.span(1)))
    elif link and (found := _value_after(name, link, kind)):
        yield found
    elif earlier := _VALUE_BEFORE.search(text, max(0, name.start() - 300), name.start()):
        yield Found(*earlier.span(1), kind)


def _kind_of(name: re.Match[str]) -> Kind | None:
    before = name.string[max(0, name.start() - 1) : name.start()]
    if before in ("?", "&") and re.fullmatch(r"(?i)key|sig|(?:x-\w{1,4}-)?signature", name[0]):
        return "secret"
    is_file = before == "/" and name.string.startswith(":", name.end())  # As in `/etc/passwd: denied`.
    return None if is_file or name[0].endswith(".") else kind_named(name[0])


def _value_after(name: re.Match[str], link: re.Match[str], kind: Kind) -> Found | None:
    text, at = name.string, link.end()
    before = text[max(0, name.start() - 40) : name.start()]
    is_option = name[0].startswith("-")
    if link["wrapped"] and not (before.endswith('name="') or name[0].split(".")[-1].startswith("set")):
        return None
    if link["element"]:
        is_opened = re.search(r"<(?:\w+:)?$", before)
        return Found(at, at + len(text[at : text.index("</", at)].rstrip()), kind) if is_opened else None
    if (link["assigned"] or link["field"]) and (next_line := _NEXT_LINE.match(text, at)):
        at = next_line.end()
    if quoted := _QUOTED.match(text, at):
        start, end = quoted.span(2)
        if link["listed"] and not is_option and not _is_pair(before, quoted):
            return None
        is_doubtful = (link["spaced"] and not is_option) or "==" in link[0]
        if _AFTER_A_STRING.match(quoted[2]) or (is_doubtful and not _is_quoted_value(name[0], quoted)):
            return None
        scheme = _SCHEME.match(text, start, end)
        return Found(scheme.end() if scheme else start, end, kind)
    found = _bare_secret(name, link[0], at, before) if kind == "secret" else _bare_personal(text, at, kind)
    if found is None or not link["spaced"]:
        return found
    value = text[found.start : found.end]
    if is_option:
        return None if value.startswith(("-", "<", "|", ">")) else found
    return found if _is_stated(name[0], link[0], value, kind, before) else None


def _is_quoted_value(name: str, quoted: re.Match[str]) -> bool:
    """Whether a string that only follows a name, or is compared with it, is its value."""
    is_closed = quoted.string[quoted.end() : quoted.end() + 1] not in ("", "\n")
    if not is_closed or quoted[2].startswith((" ", ",", ".")):
        return False
    return (is_plainly_secret(name) and quoted["quote"] != "`") or bool(_UNLIKE_A_WORD.match(quoted[2][:100]))


def _is_pair(before: str, second: re.Match[str]) -> bool:
    """Whether the name and this string are all that their brackets hold, as in `("X-Api-Key", "…")`."""
    is_first = re.search(rf"[(\[]\s*{_QUOTE}$", before)
    is_last = re.compile(rf"{_QUOTE}\s*[)\]]").match(second.string, second.end())
    return bool(is_first and is_last) and not is_ordinary_word(second[2]) and not kind_named(second[2])


def _bare_secret(name: re.Match[str], link: str, at: int, before: str) -> Found | None:
    text, lowered = name.string, name[0].lower()
    if scheme := _SCHEME.match(text, at):
        at = scheme.end()
    if lowered.endswith(("cookie", "authorization")):
        several = _PARAMETERS.match(text, at) or (None if scheme else _UNKNOWN_SCHEME.match(text, at))
        if several and not is_ordinary_word(several[0].split()[0]):
            return Found(*several.span(), "secret")
    pattern = _BARE if link.endswith(" ") else _BARE_IN_A_FORM
    if _CODE.match(text, at) or not (bare := pattern.match(text, at)):
        return None
    if (variable := _VARIABLE.match(text, at)) and _is_variable(name[0], link, variable):
        return None
    starts_line = re.search(r"(?:^|[\r\n])[ \t-]*(?:export )?$", before) and not name[0].startswith("-")
    words = _WORDS_TO_LINE_END.match(text, at) if starts_line and re.search("pass|pwd", lowered) else None
    unopened = "".join(closing for opening, closing in ("()", "[]", "{}") if opening not in bare[0])
    value = bare[0].rstrip(f",;.:{unopened}")
    is_folder = name[0] == "PWD" and value.startswith("/")
    if words and words[0].split()[0].lower() in ("correct", "strong"):
        return Found(*words.span(), "secret")
    if is_ordinary_word(value) or value.lower() == lowered or is_folder:
        return None
    return Found(at, words.end() if words else at + len(value), "secret") if len(value) > 2 or words else None


def _is_variable(name: str, link: str, value: re.Match[str]) -> bool:
    """Whether it is code that names the secret or its type, and not a setting that gives it."""
    word, follows = value["word"], value["follows"]
    is_compound = "_" in word or "." in word
    is_prose = word.isalpha() and re.match(" [a-z]+ [a-z]", value.string[value.end() : value.end() + 20])
    if is_prose and link.startswith((":", "`:")) and not is_plainly_secret(name):
        return True
    if "==" in link or name.startswith(("self.", "this.")):
        return True
    if link.endswith(" = "):
        if is_plainly_secret(name) or name.isupper():  # An INI file has such lines too.
            return "." in word or bool(follows) or word.lower().endswith(name.lower())
        return True
    # As in `connect(password=db_password)` and `token: TokenOption = None`.
    return bool(follows) and (is_compound or follows in ("[", " =", " |") or bool(kind_named(word)))


def _bare_personal(text: str, at: int, kind: Kind) -> Found | None:
    if _CODE.match(text, at):
        return None
    pattern = _PHRASE if kind == "personal" else re.compile(r"[A-Z]{0,2}[+(]{0,2}\d[\dA-Z ().-]{3,40}(?<=\d)")
    value = phrase[0].rstrip(" ,.)]'") if (phrase := pattern.match(text, at)) else ""
    is_code = is_ordinary_word(value.partition(" ")[0]) or kind_named(value)
    return Found(at, at + len(value), kind) if value and not is_code else None


def _is_stated(name: str, link: str, value: str, kind: Kind, before: str) -> bool:
    """Whether what follows a name after only a space, or `is`, is its value and not more of the sentence."""
    if kind != "secret":
        has_number = re.search(r"\d{4}|^\d+ [A-Z]", value[:20])
        return bool(has_number) and (" is" in link or value[0].isdigit())
    if re.search(r"(?i)(?:pin|cvv2?|cvc|otp|code|password)$", name) and re.fullmatch(r"\d{3,12}", value):
        return True
    if name.lower() == "password" and link == " is " and before.lower().endswith("my "):
        return not value.endswith(("ed", "ing", "ly")) and (len(value) > 4 or not value.isalpha())
    return bool(_UNLIKE_A_WORD.match(value[:100])) and not re.search(r"^\W|[=:(]|\d-\d\d-\d|\.\w+$", value)


# After the name, or in the word after it, comes something that prose does not have there.
_CLUE = (
    rf"""{HINT}(?: (?i-u:id|is|was|to|ist|est|es|now|string|provided))* *"""
    r"""(?:[\\"'`*\]:=：|>%\t“‘«「+(]|\?[?=])"""
    rf"|{HINT}(?: (?i-u:id|is|was|to|ist|est|es|now))* +[^ \n]*[0-9!@#$%^&*+]"
    rf"|{HINT}(?: for [^ ]+(?: [^ ]+)?(?: is| ?[:=])|,?[ \r\n]+[^ \n]+ ?[:=])"
    rf"|(?:^|[^0-9A-Za-z])-[0-9A-Za-z_.-]*{HINT} |(?i-u:my password is)"
)
NAMED_VALUES = Detector(_CLUE, _find, reads_names=True)
