// One Agent and one recall server for all users. See docs/recall.md.
import { AsyncLocalStorage } from "node:async_hooks";
import { Agent, createMiddleware, createTool } from "@anvia/core";
import { AnthropicClient } from "@anvia/anthropic";
import { SqliteMemoryClient } from "@anvia/memory-sqlite";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { z } from "zod";

/** Take it from your own sign-in, never from the model. `conversation` is the session id. */
export type Scope = { userId: string; tenant?: string; conversation: string };

const path = "memory.sqlite";
const store = new SqliteMemoryClient({ path }).memoryStore({ scopeKey: { metadataKeys: ["tenantId"] } });
await store.ensure();

export const memory = new Client({ name: "support", version: "1.0.0" });
await memory.connect(new StdioClientTransport({
  command: "anvia-studio",
  args: ["mcp", "--scope-from-host", "--db", path],
  env: process.env as Record<string, string>, // The SDK would pass on only a few variables.
}));

async function ask(scope: Scope, name: "recall" | "briefing", args = {}): Promise<string> {
  const result = await memory.callTool({ name, arguments: args, _meta: { "anvia-studio/scope": scope } });
  const [{ text }] = result.content as { text: string }[];
  if (result.isError) throw new Error(text);
  return text;
}

// Anvia does not tell a tool whose run calls it, so the scope travels with the run.
const current = new AsyncLocalStorage<Scope>();

const agent = new Agent({
  id: "support",
  instructions: "You are a support agent.",
  model: new AnthropicClient({ apiKey: process.env.ANTHROPIC_API_KEY! }).completionModel({ modelId: "claude-sonnet-4-5" }),
  memory: { store },
  tools: [createTool({
    name: "recall",
    description: "Search this user's earlier conversations.",
    inputSchema: z.object({ query: z.string() }),
    execute: ({ query }) => ask(current.getStore()!, "recall", { query }),
  })],
});

export async function reply(scope: Scope, prompt: string) {
  const remembered = await Promise.all([ask(scope, "briefing"), ask(scope, "recall", { query: prompt })]);
  // A request's instructions go to the provider, and are not stored.
  const remember = createMiddleware({
    onCompletionRequest: ({ request }) => ({
      request: { ...request, instructions: [request.instructions, ...remembered].join("\n\n") },
    }),
  });
  const session = { sessionId: scope.conversation, userId: scope.userId, metadata: { tenantId: scope.tenant ?? null } };
  return current.run(scope, () => agent.generate({ prompt, session, middlewares: [remember] }));
}
