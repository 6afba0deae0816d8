"""Every format that a database is searched for: ours, and those that installed packages add."""

from functools import cache
from importlib.metadata import entry_points

from stores.errors import StoreError
from stores.formats.adk.format import AdkFormat
from stores.formats.agno.format import AgnoFormat
from stores.formats.anvia.format import AnviaFormat
from stores.formats.base import Format
from stores.formats.langchain.format import ChatHistoryFormat
from stores.formats.langgraph.format import LangGraphFormat
from stores.formats.mastra.format import MastraFormat
from stores.formats.openai_agents.format import OpenAiAgentsFormat
from stores.formats.studio.format import StudioFormat

ENTRY_POINT_GROUP = "anvia_studio.formats"

BUILT_IN: list[Format] = [
    AnviaFormat(),
    StudioFormat(),
    LangGraphFormat(),
    OpenAiAgentsFormat(),
    MastraFormat(),
    AdkFormat(),
    AgnoFormat(),
    ChatHistoryFormat(),
]


@cache
def formats() -> list[Format]:
    found = list(BUILT_IN)
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            found.append(entry.load()())
        except Exception as error:
            cause = f"{entry.value} raised {type(error).__name__}: {error}"
            raise StoreError(f"the format {entry.name!r}", cause, "Mend or remove that package.") from None
    return found


def format_named(name: str) -> Format | None:
    return next((one for one in formats() if one.name == name), None)
