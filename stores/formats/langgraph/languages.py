"""The source code of a repair, in Python and in JS. Stored text only ever appears in it as a literal."""

import json
from abc import ABC, abstractmethod

from stores.models.base import Json

CLASSES = {"human": "HumanMessage", "tool": "ToolMessage"}
"""Of the messages that a repair adds."""
CHECKPOINTS_A_REPAIR = 2
"""The messages go in as the graph's input, since the node that LangGraph would guess may fail to route them.
A second update then ends the run that this began."""


class ScriptLanguage(ABC):
    name: str
    suffix: str
    comment: str
    """What starts one."""

    @abstractmethod
    def kept(self, start: int, stop: int) -> str:
        """Some of the list `old`, as items of a list."""

    @abstractmethod
    def edited(self, index: int, changes: Json) -> str: ...

    @abstractmethod
    def added(self, class_name: str, fields: Json) -> str: ...

    @abstractmethod
    def thread(self, config: Json, channel: str, items: list[str]) -> str:
        """One item of the module's list of threads."""

    @abstractmethod
    def module(self, threads: str, is_undo: bool) -> str: ...

    @abstractmethod
    def usage(self, file: str) -> list[str]:
        """Paragraphs on how to run it. One that starts with a space is a line of code."""


class Python(ScriptLanguage):
    name, suffix, comment = "Python", ".py", "#"

    def kept(self, start: int, stop: int) -> str:
        return f"*old[{start}:{stop}]"

    def edited(self, index: int, changes: Json) -> str:
        return f"old[{index}].model_copy(update={changes!a})"

    def added(self, class_name: str, fields: Json) -> str:
        return f"{class_name}({', '.join(f'{name}={value!a}' for name, value in fields.items())})"

    def thread(self, config: Json, channel: str, items: list[str]) -> str:
        listed = "".join(f"        {item},\n" for item in items)
        return f"    ({config!a}, {channel!a}, lambda old: [\n{listed}    ]),"

    def module(self, threads: str, is_undo: bool) -> str:
        back = CHECKPOINTS_A_REPAIR if is_undo else 0
        return f"""
from langchain_core.messages import HumanMessage, RemoveMessage, ToolMessage
from langgraph.graph import END, START
from langgraph.graph.message import REMOVE_ALL_MESSAGES

# For each thread: the checkpoint that was read, its channel, and what its messages become.
THREADS = [
{threads}
]


def apply(graph, as_node=START):
    updates = []
    for read, channel, edit in THREADS:
        config = {{"configurable": {{key: read[key] for key in read if key != "checkpoint_id"}}}}
        newest = list(graph.get_state_history(config, limit={back + 1}))
        if not newest or newest[-1].config["configurable"]["checkpoint_id"] != read["checkpoint_id"]:
            raise RuntimeError(f"Nothing was changed: {{read['thread_id']!r}} has moved on.")
        old = graph.get_state({{"configurable": read}}).values[channel]
        updates.append((config, channel, edit(old)))
    for config, channel, new in updates:
        graph.update_state(config, {{channel: [RemoveMessage(id=REMOVE_ALL_MESSAGES), *new]}}, as_node)
        graph.update_state(config, None, END)  # No node is left waiting to run.
        if [m.type for m in graph.get_state(config).values[channel]] != [m.type for m in new]:
            raise RuntimeError(f"The graph did not take the messages of {{config}}.")
    return len(updates)
"""

    def usage(self, file: str) -> list[str]:
        return [
            f"  runpy.run_path({file!a})['apply'](graph)",
            "With an async saver, call it through asyncio.to_thread. If the graph's input has no messages, "
            "pass as_node, the name of a node that writes them.",
        ]


class JavaScript(ScriptLanguage):
    name, suffix, comment = "JS", ".mjs", "//"

    def kept(self, start: int, stop: int) -> str:
        return f"...old.slice({start}, {stop})"

    def edited(self, index: int, changes: Json) -> str:
        return f"new old[{index}].constructor({{ ...old[{index}].toDict().data, ...{json.dumps(changes)} }})"

    def added(self, class_name: str, fields: Json) -> str:
        return f"new {class_name}({json.dumps(fields)})"

    def thread(self, config: Json, channel: str, items: list[str]) -> str:
        listed = "".join(f"    {item},\n" for item in items)
        return f"  [{json.dumps(config)}, {json.dumps(channel)}, (old) => [\n{listed}  ]],"

    def module(self, threads: str, is_undo: bool) -> str:
        back = CHECKPOINTS_A_REPAIR if is_undo else 0
        return f"""
import {{ HumanMessage, RemoveMessage, ToolMessage }} from "@langchain/core/messages";
import {{ END, REMOVE_ALL_MESSAGES, START }} from "@langchain/langgraph";

// For each thread: the checkpoint that was read, its channel, and what its messages become.
const threads = [
{threads}
];

export async function apply(graph, asNode = START) {{
  const updates = [];
  for (const [read, channel, edit] of threads) {{
    const {{ checkpoint_id, ...configurable }} = read;
    let found;
    for await (const state of graph.getStateHistory({{ configurable }}, {{ limit: {back + 1} }})) {{
      found = state;
    }}
    if (found?.config.configurable.checkpoint_id !== checkpoint_id) {{
      throw new Error(`Nothing was changed: ${{JSON.stringify(read.thread_id)}} has moved on.`);
    }}
    const old = (await graph.getState({{ configurable: read }})).values[channel];
    updates.push([{{ configurable }}, channel, edit(old)]);
  }}
  const types = (messages) => messages.map((message) => message.getType()).join();
  for (const [config, channel, messages] of updates) {{
    const written = [new RemoveMessage({{ id: REMOVE_ALL_MESSAGES }}), ...messages];
    await graph.updateState(config, {{ [channel]: written }}, asNode);
    await graph.updateState(config, null, END); // No node is left waiting to run.
    if (types((await graph.getState(config)).values[channel]) !== types(messages)) {{
      throw new Error(`The graph did not take the messages of ${{JSON.stringify(config)}}.`);
    }}
  }}
  return updates.length;
}}
"""

    def usage(self, file: str) -> list[str]:
        return [
            f"  await (await import({json.dumps(file)})).apply(graph);",
            "The file must lie in the application's folder, to find its packages, and its name must end in "
            ".mjs. If the graph's input has no messages, also pass the name of a node that writes them.",
        ]
