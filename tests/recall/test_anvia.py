"""The example and the guide's recipes, on the real Anvia, with a stand-in for Anthropic on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.reference import DOCS
from tests.support.commands import answer
from tests.support.node import require_anvia, run_node, with_real_imports

GUIDE = (DOCS / "recall.md").read_text()


class Provider(BaseHTTPRequestHandler):
    """Calls `recall` when a prompt starts with "Look up", and otherwise says "Noted."."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        asked = re.search(r'"Look up ([^"]*)', json.dumps(request["messages"][-1]))
        call = asked and {"type": "tool_use", "id": "toolu_1", "name": "recall", "input": {"query": asked[1]}}
        reply = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [call or {"type": "text", "text": "Noted."}],
            "stop_reason": "tool_use" if call else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def requests_of(world):
    """Runs a script in the world's folder, and gives the requests that the provider got."""
    require_anvia()
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def run(script):
            server.requests = []
            (world.folder / "package.json").write_text('{"type": "module"}')
            (world.folder / "main.ts").write_text(with_real_imports(script))
            env = {
                "ANTHROPIC_API_KEY": "none",
                "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            }
            run_node("main.ts", env=env, cwd=world.folder)
            return server.requests

        yield run
        server.shutdown()


def test_the_example_serves_every_user_from_one_agent(world, requests_of):
    (world.folder / "recall.ts").write_text(
        with_real_imports((DOCS.parent / "examples/recall.ts").read_text())
    )
    requests = requests_of("""
        import { memory, reply } from "./recall.ts";
        const users = Object.entries({
          amber: { userId: "ana" }, blue: { userId: "ana", tenant: "acme" }, coral: { userId: "bo" },
        });
        const all = (conversation, prompt) =>
          Promise.all(users.map(([colour, who]) => reply({ ...who, conversation }, prompt(colour))));
        await all("monday", (colour) => `My locker is ${colour}.`);
        await all("tuesday", (colour) => `Which locker is mine? (${colour[0]})`);
        await all("wednesday", (colour) => `Look up my locker (${colour[0]})`);
        await memory.close();
    """)
    assert len(requests) == 12
    for request in requests[3:]:
        own = {"a": "amber", "b": "blue", "c": "coral"}[
            re.search(r"\((\w)\)", json.dumps(request["messages"]))[1]
        ]
        system = json.dumps(request["system"])
        assert "You are a support agent." in system
        assert f"Request: My locker is {own}." in system
        assert rf"role=\"user\">\nMy locker is {own}." in system
        assert set(re.findall("amber|blue|coral", json.dumps(request))) == {own}
        assert [tool["name"] for tool in request["tools"]] == ["recall"]
    results = [json.dumps(one["messages"][-1]) for one in requests if len(one["messages"]) == 3]
    assert [("My locker is" in one, "Look up" in one) for one in results] == [(True, False)] * 3
    tuesdays = [
        one
        for one in answer("conversations", "--db", world.store)["conversations"]
        if one["sessionId"] == "tuesday"
    ]
    stored = [json.dumps(answer("messages", one["ref"], "--db", world.store)) for one in tuesdays]
    assert ["quoted-history" in one for one in stored] == [False] * 3


def test_the_guides_mcp_client_serves_one_user_and_its_erasure_works(world, requests_of):
    recipe = re.search(r"```ts\n(.*?)```", GUIDE, re.DOTALL)[1]
    clearing = re.search(r"`(store\.clear\(.*?\))`", GUIDE)[1]
    requests = requests_of(f"""
        import {{ AnthropicClient, SqliteMemoryClient }} from "@anvia/anthropic";
        const client = new AnthropicClient({{ apiKey: "none" }});
        const model = client.completionModel({{ modelId: "claude-sonnet-4-5" }});
        const store = new SqliteMemoryClient({{ path: "memory.sqlite" }}).memoryStore();
        await store.ensure();
        {recipe}
        const userId = "u_sam", metadata = {{}};
        await agent.generate({{ prompt: "My locker is amber.", session: {{ sessionId: "monday", userId }} }});
        await agent.generate({{ prompt: "Look up my locker", session: {{ sessionId: "today", userId }} }});
        await memory.close();
        for (const sessionId of ["monday", "today"]) await {clearing};
    """)
    assert {tool["name"] for tool in requests[0]["tools"]} == {"recall", "briefing"}
    result = json.dumps(requests[-1]["messages"][-1])
    assert ("My locker is amber." in result, "Look up" in result) == (True, False)
    assert answer("conversations", "--db", world.store)["conversations"] == []


def test_the_guides_python_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1], {})
    assert "## Short-term memory" in capsys.readouterr().out
