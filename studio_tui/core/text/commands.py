"""Finds the secrets that a command is given where no option's name says so, as in `mysql -pS`."""

import re
from collections.abc import Iterator

from studio_tui.core.text.detection import Detector, Found, by_pattern

UNMASKED = r"""(?!\[secret|\$[{(A-Z]|\{\w*\}|<\w+>|\*\*\*|\uffff)"""
"""What follows is not yet masked, and is no reference to a secret that is kept elsewhere."""
ARGUMENT = rf"""(?:'{UNMASKED}([^'\n]++)|\\?"{UNMASKED}([^"\n]+?)\\?"|{UNMASKED}([^\s"'\\-][^\s"'\\]*+))"""
TOKEN_AS_USER = r"(?:x-oauth-basic|api_token|[Xx])?"

# A command may also be a list of its words, in JSON or in code.
_GAP = r"""(?: |["'],\s*["'])"""
_THEN = r"""(?:[ =]|["'],\s*+(?=["']))"""
_USER_OPTION = r"""(?<![\w-])(?:-[fikLsSv]{0,5}u ?|--(?:proxy-)?user[ =])(?:["'],\s*+["'])?\\?["']?"""
_LATER = r"""\b(?:[^\n|;&]|(?<=[\\,])\n){0,200}?[ "']"""
_STORES_A_SECRET = rf"(?:secrets?{_GAP}(?:set|put|add|create|update)|create{_GAP}secret|put-parameter)"
_READS_A_SECRET = rf"password-stdin|chpasswd|sudo -S|--with-token|{_STORES_A_SECRET}|secrets versions add"


def _argument(command: str, before: str) -> Detector:
    """The argument after `command` and the pattern `before`."""
    return by_pattern("secret", command, rf"(?<![A-Za-z])(?:{command}){before}{ARGUMENT}")


def _pairs(text: str) -> Iterator[Found]:
    """Each value in `fly secrets set A=… B=…`."""
    for command in re.finditer(r"secrets set((?: [^\s&|;]\S*+)++)", text):
        for pair in re.compile(rf" [\w.]++={ARGUMENT}").finditer(text, *command.span(1)):
            yield Found(*pair.span(pair.lastindex or 0), "secret")


COMMANDS = (
    by_pattern(
        "secret",
        r"""-[fikLsSv]*u(?:ser)?(?:[ =]|["'],[ \r\n]*)?[^ ]*:""",
        rf"""{_USER_OPTION}(?:{UNMASKED}([^\s:"']{{1,256}}+):{TOKEN_AS_USER}(?![^\s"'\\])"""
        rf"""|(?!\d+:\d+\s|\w+://)[^\s:"']{{0,128}}+:{UNMASKED}"""
        r"""([^"'\n]{1,256}+(?=["'](?![^\s,\]]))|[^\s"']++))""",
    ),
    _argument("mysql|mariadb|7z|unrar", rf"[a-z-]*+{_LATER}-p"),
    _argument("sshpass", rf"{_GAP}-p{_THEN}?"),
    _argument(f"mongo|(?:docker|podman|az|oc|cf|registry){_GAP}login", rf"[a-z]*+{_LATER}-p{_THEN}"),
    _argument("sqlcmd|bcp |unzip|zip -|mosquitto_[ps]ub|ipmitool", rf"(?:P|\w*+{_LATER}-P){_THEN}"),
    _argument("redis-cli|valkey-cli", rf"{_LATER}-a{_THEN}"),
    _argument("ldap(?:search|add|modify|delete|whoami)", rf"{_LATER}-w{_THEN}"),
    _argument("smbclient|rpcclient", rf"""{_LATER}-U ?[^\s%]{{1,80}}+%"""),
    _argument("https? -a", r""" ["']?[^\s:]{1,80}+:"""),
    _argument("curl", rf"{_LATER}-b{_THEN}(?=\S{{1,80}}=)"),
    _argument("htpasswd -", r"(?=[a-zA-Z]*b)(?:[a-zA-Z]*n[a-zA-Z]*+|[a-mo-zA-Z]++ \S++) \S++ "),
    _argument("vault login|ngrok (?:config add-)?authtoken", r" (?![a-z]++\b)"),
    _argument("AUTH ", r"(?:\w++ )?(?=\S*\d)"),
    _argument("ConvertTo-SecureString", r" (?:-String )?(?=\S{0,2}[\"'])"),
    _argument(_STORES_A_SECRET, rf"{_LATER}(?:-b|--body|--value){_THEN}"),
    by_pattern("secret", "--from-literal", rf"""--from-literal{_THEN}["']?[\w.-]++={ARGUMENT}"""),
    Detector("secrets set ", _pairs),
    by_pattern(
        "secret",
        _READS_A_SECRET,
        rf"(?:echo (?:-n )?|printf (?:'%s' |\"%s\" )?){ARGUMENT}'? ?\|"
        rf"(?=[^\n|]{{0,200}}?(?:{_READS_A_SECRET}))",
    ),
    _argument(_READS_A_SECRET, r"[^\n|]{0,200}?<<< ?"),
)
