"""The `recall` commands that forget a chunk, and that export or erase a user."""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from stores import StoreError
from studio_tui import render
from studio_tui.cli.command import Invocation, command, warn
from studio_tui.cli.recall_options import (
    AsAgent,
    ChunkId,
    IndexFile,
    OnlyTenant,
    Semantic,
    Whose,
    end_at_once_on_signals,
    open_recall,
)
from studio_tui.recall.scope import Scope

if TYPE_CHECKING:
    from studio_tui.recall.customer import UserData
    from studio_tui.recall.index.catalog import Chunk
    from studio_tui.recall.pruning import Forgetting
    from studio_tui.recall.service import Recall
    from studio_tui.render.pieces import Piece

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@command(app)
async def forget(
    invocation: Invocation,
    chunk: ChunkId,
    yes: Yes = False,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """Stop recalling a chunk and its repeats. It can be restored for 45 days, and is then erased."""
    async with open_recall(invocation, index, semantic) as recall:
        asked = await recall.chunk(chunk, agent=agent, source=invocation.source_ref)
        if not yes:
            pieces = render.forgetting.plan_pieces(await recall.plan_forgetting(chunk))
            _confirm(pieces, "Forget it?", asked.id, "forgotten")
        done = await recall.forget_with_turn(chunk)
        done.closest = await recall.closest(asked)
        if not yes and sys.stdin.isatty():
            await _offer_closest(recall, asked, done)
    now = invocation.workspace.clock()
    invocation.show(lambda: done.body(now), lambda: render.forgetting.done_pieces(done, now))


@command(app)
async def restore(
    invocation: Invocation,
    chunk: ChunkId,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """Recall a forgotten chunk again, and what went with it."""
    now = invocation.workspace.clock()
    async with open_recall(invocation, index) as recall:
        await recall.chunk(chunk, agent=agent, source=invocation.source_ref)
        restored = await recall.restore(chunk)
    invocation.show(lambda: restored.body(now), lambda: render.recall.chunk_pieces(restored, now))


@command(app)
async def export(
    invocation: Invocation,
    user: Whose,
    tenant: OnlyTenant = None,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """Give all that the index holds on a user."""
    now = invocation.workspace.clock()
    async with open_recall(invocation, index) as recall:
        await recall.open()
        data = await recall.export(Scope(user, tenant, agent, invocation.source_ref))
    _warn_of_other_stores(data)
    invocation.show(lambda: data.body(now), lambda: render.forgetting.export_pieces(data, now))


@command(app)
async def erase(
    invocation: Invocation,
    user: Whose,
    tenant: OnlyTenant = None,
    yes: Yes = False,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """Erase a user from the index for good. What they have said so far is never indexed again."""
    scope = Scope(user, tenant, agent, invocation.source_ref)
    async with open_recall(invocation, index) as recall:
        if not yes:
            _confirm(render.forgetting.erasing_pieces(await recall.export(scope)), "Erase?", user, "erased")
        erased = await recall.erase(scope)
    _warn_of_other_stores(erased)
    invocation.show(erased.counts, lambda: render.forgetting.erased_pieces(erased))


async def _offer_closest(recall: "Recall", first: "Chunk", done: "Forgetting") -> None:
    while done.closest:
        numbers = {str(number): one for number, one in enumerate(done.closest, 1)}
        pieces = render.forgetting.closest_pieces(done.closest)
        chosen = numbers.get(_ask(pieces, "Its number forgets one too, and Enter keeps them:"))
        if not chosen:
            return
        more = await recall.forget_with_turn(chosen.id)
        done.also += [more.chunk, *more.also]
        done.closest = await recall.closest(first)


def _confirm(pieces: Iterable["Piece"], question: str, subject: str, outcome: str) -> None:
    if _ask(pieces, f"{question} [y/N]").lower() not in ("y", "yes"):
        raise StoreError(subject, f"not confirmed, so nothing was {outcome}", "Answer y, or give --yes.")


def _ask(pieces: Iterable["Piece"], question: str) -> str:
    """On stderr, which leaves stdout to the answer."""
    end_at_once_on_signals()
    with redirect_stdout(sys.stderr):
        render.printing.print_pieces(pieces)
        print(f"\n{question} ", end="", flush=True)
    return sys.stdin.readline().strip()


def _warn_of_other_stores(data: "UserData") -> None:
    for identity in data.elsewhere:
        warn(
            f"left out {identity}, whose user {data.owner.user} may be someone else. Give it as --db if not."
        )
