"""Runs a search or a usage scan to its end."""

from studio_tui.core.project.agents import Agent, Setup
from studio_tui.core.search.query import Search
from studio_tui.core.search.searching import search
from studio_tui.core.usage.question import UsageQuestion
from studio_tui.core.usage.report import usage
from studio_tui.core.workspace import Workspace


def opened(*targets):
    return Workspace(Setup(targets=[str(target) for target in targets]))


async def searched(workspace, text, limit=None, **filters):
    return [results async for results in search(workspace.sources, Search(text, **filters), limit)][-1]


async def summed(workspace, by="model", **filters):
    """The JSON body, with the groups by their session id, else their key."""
    report = [report async for report in usage(workspace, UsageQuestion(tuple(by.split(",")), **filters))][-1]
    body = report.body(await report.groups())
    return body | {"groups": {group.get("sessionId", group["key"]): group for group in body["groups"]}}


async def as_custom_store(target):
    """A workspace on the same conversations, behind an inspector with just two methods."""
    async with opened(target) as workspace:
        reader = workspace.source().reader
        histories = {
            one.conversation.ref: one for one in await reader.histories(list(await reader.updates()))
        }

    class Inspector:
        def list_conversations(self, limit, user_id):
            return [history.conversation.body() for history in histories.values()]

        def get_conversation(self, ref):
            history = histories[ref]
            return {
                "messages": [record.body() for record in history.records],
                "errors": [failure.body() for failure in history.failures],
                "checkpoint": history.checkpoint and history.checkpoint.stored,
            }

    return Workspace(Setup(agents=[Agent(id="custom", memory=Inspector())]))
