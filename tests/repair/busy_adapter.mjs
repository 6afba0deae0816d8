// Anvia's SQLite adapter, appending flat out until its input ends. usage: node busy_adapter.mjs FILE
// A line of input names a script, which it runs on its own connection. At the end it prints its counts.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setImmediate } from "node:timers/promises";
import { SqliteMemoryClient } from "@anvia/memory-sqlite";

const client = new SqliteMemoryClient({ path: process.argv[2] });
const store = client.memoryStore();
await store.ensure();
const db = await client.nativeClient();

let isStopped = false;
createInterface({ input: process.stdin })
  .on("line", (file) => db.exec(readFileSync(file, "utf8")))
  .on("close", () => (isStopped = true));

const counts = { appended: 0, failed: 0 };
console.log("writing");
while (!isStopped) {
  const messages = ["user", "assistant"].map((role) => ({ role, content: `${role} ${counts.appended}` }));
  const scope = { sessionId: `live-${Math.floor(counts.appended / 50)}` };
  try {
    await store.append({ scope, runId: `run-${counts.appended}`, turn: 1, messages });
    counts.appended += 1;
  } catch {
    counts.failed += 1;
  }
  await setImmediate();
}
console.log(JSON.stringify(counts));
