"""Writes the pages that are made from the program itself: `make reference`."""

import asyncio
import os
import tempfile
from itertools import groupby
from pathlib import Path

from typer import Context
from typer.main import get_command

from studio_tui.cli.app import build
from studio_tui.ui.dialogs.actions import actions_of
from studio_tui.ui.navigation import SCREENS
from tests.support.screens import running

DOCS = Path(__file__).parent.parent / "docs"
SHARED = ("db", "config", "demo", "source", "as_json")

COMMANDS = """\
# Commands

<!-- Made by `make reference` from the command line's own help. -->

A bare `anvia-studio` is `anvia-studio tui`. `anvia-studio --install-completion` sets up completion for your shell.

`REF` is a conversation's ref, else its session id, else the start of a ref; an ambiguous one lists the candidates.
`--json` prints one JSON document and nothing else on standard output. Where Anvia Studio has a route, it is that route's
body, without its caps and with some keys added. `total` is always the true count. While a list has more, `nextOffset` is the
`--offset` of its next page.

In a terminal, stored text is wrapped and its Markdown is drawn. A pipe or a file gets it as it is written.

| Exit status | Meaning |
|---|---|
| 0 | fine. `sources` and `status` list an unavailable source and still exit 0 |
| 1 | `check` found errors |
| 2 | wrong usage, or a source or ref that cannot be read. `search`, `check` and `usage` report on the other sources first |
| 128 + N | ended by signal N; 141 for a closed pipe |

These options follow the name of any command. See [Configuration](configuration.md).

{shared}

| Command | JSON |
|---|---|
| `sources` | `{{sources: [{{ref, kind, label, agentIds, available, storeKind?, reason?, target?}}], total}}` |
| `users` | `{{source, users: [{{userId, conversationCount, agentIds, lastInteractionAt}}], total}}` |
| `conversations` | `{{source, conversations, total}}`; a conversation is [as in an export](export.md#the-json-format-version-1), with a `preview?` |
| `messages` | `{{source, conversation, messages, records, transcript, errors, checkpoint?}}`. With `--around`, `--limit` or `--offset` these hold only that window, and `offset`, `total` and `nextOffset?` place it. With `--max-chars`, `… [N more characters]` stands for what was cut, and `cutPositions` lists the messages |
| `steps` | `{{source, conversation, steps, total}}`: Studio's transcript, with each entry's `position` and a result's `outcome` |
| `ledger` | `{{source, conversation, responses, total, totals}}`; a response without `generation` has no stored usage |
| the others | see [Search](search.md), [Checks](checks.md), [Usage](usage.md), [Context](context.md), [Studio's records](studio.md) and [Recall](recall.md) |
"""  # noqa: E501

KEYS = """\
# Keys

<!-- Made by `make reference` from the bindings. -->

`?` lists the keys of the screen on show, and `:` finds any of them by name. The mouse selects, opens, unfolds and
scrolls, and clicks screens, tabs and keys; hold Shift to select text with the terminal instead. A dialog has only
the keys that it names.

On a narrow terminal only the panes that fit are shown. A line above them names the others, with what is selected there,
and `h` and `l` bring them in. `y` copies by OSC 52, which works over SSH; in tmux it needs `set -g set-clipboard on`.
"""  # noqa: E501


def commands_page():
    root = get_command(build())
    page = COMMANDS.format(
        shared=_table([one for one in root.commands["users"].params if one.name in SHARED])
    )
    for name, command in _commands(root):
        own = [one for one in command.params if one.name not in SHARED]
        arguments = [one.metavar or one.name.upper() for one in own if one.param_type_name == "argument"]
        page += f"\n## `{' '.join([name, *arguments])}`\n\n{' '.join(command.help.split())}\n"
        if options := [one for one in own if one.param_type_name == "option"]:
            page += f"\n{_table(options)}\n"
    return page


def _commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{name} ")
        else:
            yield prefix + name, command


def _table(options):
    context = Context(get_command(build("users")))
    rows = ["| Option | Meaning |", "|---|---|"]
    for option in options:
        typed = option.get_help_record(context)[0].replace("|", "\\|")
        default = f" Default: {option.default}." if option.default and not option.is_flag else ""
        rows.append(f"| `{typed}` | {option.help or ''}{default} |")
    return "\n".join(rows)


async def keys_page():
    groups = {}
    async with running() as screen:
        for name in SCREENS:
            await screen.app.switch_mode(name)
            for group, actions in groupby(actions_of(screen.app.base_screen), lambda action: action.group):
                groups.setdefault(group, list(actions))
    page = KEYS
    for group in sorted(groups, key=lambda group: group not in ("Screens", "Everywhere")):
        rows = (
            f"| {' '.join(f'`{key}`' for key in one.keys.split())} | {one.words} |\n" for one in groups[group]
        )
        page += f"\n## {group}\n\n| Keys | Action |\n|---|---|\n{''.join(rows)}"
    return page


async def screenshot():
    async with running(size=(136, 37)) as screen:
        return screen.app.export_screenshot(simplify=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ANVIA_STUDIO_INDEX"] = f"{scratch}/index.sqlite"
        (DOCS / "commands.md").write_text(commands_page())
        (DOCS / "keys.md").write_text(asyncio.run(keys_page()))
        (DOCS / "screenshot.svg").write_text(asyncio.run(screenshot()))
