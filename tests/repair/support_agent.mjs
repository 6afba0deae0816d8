// A real Anvia agent on a memory file, against a stand-in for Anthropic on loopback that refuses a call without a result.
// usage: node support_agent.mjs FILE SAVE_POLICY STEP...   A step is a prompt, or a repair script, whose header it follows.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Agent, createTool } from "@anvia/core";
import { AnthropicClient } from "@anvia/anthropic";
import { SqliteMemoryClient } from "@anvia/memory-sqlite";
import { z } from "zod";

const [path, savePolicy, ...steps] = process.argv.slice(2);
const blocksOf = (message, type) => [message?.content ?? []].flat().filter((block) => block.type === type);

function answerTo(messages) {
  for (const [index, message] of messages.entries()) {
    const answered = blocksOf(messages[index + 1], "tool_result").map((block) => block.tool_use_id);
    const open = blocksOf(message, "tool_use").find((block) => !answered.includes(block.id));
    if (open) return { refusal: `${open.id} has no tool_result` };
  }
  if (messages.length === 1) return { type: "tool_use", id: "toolu_7", name: "refund", input: { invoice: "INV-1" } };
  const [result] = messages.flatMap((message) => blocksOf(message, "tool_result"));
  return { type: "text", text: `I was told: ${JSON.stringify(result.content)}` };
}

const server = createServer(async (request, response) => {
  const { messages, model } = await json(request);
  const answer = answerTo(messages);
  const body = answer.refusal
    ? { type: "error", error: { type: "invalid_request_error", message: answer.refusal } }
    : {
        id: "msg_7",
        type: "message",
        role: "assistant",
        model,
        content: [answer],
        stop_reason: answer.type === "text" ? "end_turn" : "tool_use",
        usage: { input_tokens: 20, output_tokens: 5 },
      };
  response.writeHead(answer.refusal ? 400 : 200, { "content-type": "application/json" });
  response.end(JSON.stringify(body));
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));

const memoryClient = new SqliteMemoryClient({ path });
const store = memoryClient.memoryStore();
await store.ensure();
const provider = new AnthropicClient({ apiKey: "unused", baseUrl: `http://127.0.0.1:${server.address().port}` });
const refund = createTool({
  name: "refund",
  description: "Refund an invoice",
  inputSchema: z.object({ invoice: z.string() }),
  requiresApproval: true,
  execute: async () => "refunded",
});
const model = provider.completionModel({ modelId: "claude-sonnet-4-5" });
const agent = new Agent({ id: "billing", model, tools: [refund], memory: { store, savePolicy } });

for (const step of steps) {
  try {
    if (step.endsWith(".sql")) {
      const lines = readFileSync(step, "utf8").match(/(?<=^-- {3})(const db|db\.exec).*/gm);
      const AsyncFunction = (async () => {}).constructor;
      await new AsyncFunction("memoryClient", lines.join("\n"))(memoryClient);
      console.log("applied");
    } else {
      const outcome = await agent.generate({ prompt: step, session: { sessionId: "refund", userId: "u_1" } });
      console.log(outcome.text || outcome.status);
    }
  } catch (error) {
    console.log(error.message);
  }
}
server.close();
