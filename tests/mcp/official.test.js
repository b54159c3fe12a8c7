// The official client drives `durward mcp` in both eras. DURWARD_PROGRAM names the program.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, URL } from "node:url";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const program =
  process.env.DURWARD_PROGRAM ?? fileURLToPath(new URL("../../build/durward", import.meta.url));

const ERAS = { "2025-11-25": "legacy", "2026-07-28": "auto" };
const WRITES = ["--mode", "workspace-write"];
const RUNS = [...WRITES, "--allow-program", "sh", "--approve", "all"];
const BY_NAME = [
  ...["file_move", "file_delete", "artifact_write", "artifact_read"],
  ...["process_start", "process_read", "process_stop", "ask_user"],
];

/** A client with a server of its own, in a scratch home. `fill` answers the server's forms. */
async function open(t, revision, flags, fill) {
  // Not under /tmp, which the cage replaces with its own.
  const home = fs.mkdtempSync("/var/tmp/durward-test-");
  const cwd = path.join(home, "project");
  const { ASAN_OPTIONS = "", UBSAN_OPTIONS = "" } = process.env;
  const env = { HOME: home, PATH: "/usr/bin:/bin", ASAN_OPTIONS, UBSAN_OPTIONS };
  const client = new Client(
    { name: "official", version: "1" },
    {
      versionNegotiation: { mode: ERAS[revision] },
      capabilities: fill ? { elicitation: { form: {} } } : {},
    },
  );
  const errors = [];
  const called = new Set();

  fs.mkdirSync(cwd);
  client.onerror = (error) => errors.push(error);
  if (fill) client.setRequestHandler("elicitation/create", ({ params }) => fill(params));
  t.after(async () => {
    await client.close();
    fs.rmSync(home, { recursive: true });
    assert.deepEqual(errors, []);
  });
  const args = ["mcp", ...flags];
  await client.connect(new StdioClientTransport({ command: program, args, cwd, env }));
  assert.equal(client.getNegotiatedProtocolVersion(), revision);

  async function attempt(name, args, options) {
    called.add(name);
    const result = await client.callTool({ name, arguments: args }, options);
    return { text: result.content[0].text, data: result.structuredContent, failed: result.isError };
  }
  async function call(...words) {
    const result = await attempt(...words);
    assert.equal(result.failed, false, result.text);
    return result;
  }
  return {
    client,
    called,
    attempt,
    call,
    has: (name) => fs.existsSync(path.join(cwd, name)),
    read: (name) => fs.readFileSync(path.join(cwd, name), "utf8"),
    durward: (...words) => execFileSync(program, words, { cwd, env, encoding: "utf8" }),
  };
}

async function until(condition) {
  while (!(await condition())) await sleep(10);
}

async function driveFiles({ call, has, read }) {
  await call("file_write", { path: "a.txt", text: "one\ntwo\nthree\n" });
  await call("file_edit", { path: "a.txt", old: "two", new: "2" });
  assert.equal(read("a.txt"), "one\n2\nthree\n");
  assert.match((await call("file_read", { path: "a.txt", offset: 2, limit: 1 })).text, /^2\n/);
  assert.match((await call("dir_list", { path: "." })).text, /a\.txt/);
  assert.match((await call("search", { pattern: "thr.e", regex: true })).text, /a\.txt:3:three/);
  assert.deepEqual((await call("find", { glob: "*.txt" })).data.paths, ["a.txt"]);
  await call("file_move", { path: "a.txt", to: "b.txt" });
  assert.deepEqual([has("a.txt"), has("b.txt")], [false, true]);
  await call("file_delete", { path: "b.txt" });
  assert.equal(has("b.txt"), false);
}

async function driveArtifacts({ call }) {
  const { artifact } = (await call("artifact_write", { label: "report", text: "kept\n" })).data;
  assert.equal((await call("artifact_read", { artifact })).text, "kept\n");
}

async function drivePrograms({ call }) {
  const ran = await call("run", { argv: ["sh", "-c", "tr a-z A-Z"], stdin: "loud" });
  assert.match(ran.text, /LOUD/);
  assert.equal(ran.data.exitCode, 0);
  const argv = ["sh", "-c", "echo listening; exec sleep 600"];
  const { process } = (await call("process_start", { argv })).data;
  await until(async () =>
    /listening/.test((await call("process_read", { process, waitMs: 50 })).text),
  );
  assert.equal((await call("process_stop", { process })).data.running, false);
}

for (const revision of Object.keys(ERAS)) {
  describe(`revision ${revision}`, { concurrency: true, timeout: 120_000 }, () => {
    test("every tool works", async (t) => {
      const flags = [...RUNS, ...BY_NAME.flatMap((name) => ["--tool", name])];
      const answer = () => ({ action: "accept", content: { answer: "blue" } });
      const server = await open(t, revision, flags, answer);
      await driveFiles(server);
      await driveArtifacts(server);
      await drivePrograms(server);
      assert.match((await server.call("ask_user", { question: "Which colour?" })).text, /blue/);
      const { tools } = await server.client.listTools();
      assert.deepEqual(new Set(tools.map((tool) => tool.name)), server.called);
      assert.doesNotMatch(server.durward("tools", "--all", ...flags), /^\w+ +(off|withheld) /m);
    });

    test("a refusal is a tool error, and an unknown tool a protocol error", async (t) => {
      const { attempt } = await open(t, revision, []);
      assert.equal((await attempt("file_read", { path: "../.ssh/id_rsa" })).failed, true);
      await assert.rejects(attempt("teleport", {}), { code: -32602 });
    });

    test("a form approves or rejects a write", async (t) => {
      const fill = ({ message }) =>
        message.includes("+welcome")
          ? { action: "accept", content: { decision: "once" } }
          : { action: "decline" };
      const { attempt, call, has } = await open(t, revision, WRITES, fill);
      await call("file_write", { path: "yes", text: "welcome\n" });
      assert.match((await attempt("file_write", { path: "no", text: "other\n" })).text, /rejected/);
      assert.deepEqual([has("yes"), has("no")], [true, false]);
    });

    test("a retry uses the approval of the pending id", async (t) => {
      const { attempt, call, has, durward } = await open(t, revision, [...WRITES, "--wait", "0"]);
      const note = { path: "note", text: "" };
      durward("approve", (await attempt("file_write", note)).data.error.approval);
      assert.equal(has("note"), false);
      await call("file_write", note);
      assert.equal(has("note"), true);
    });

    test("a long call reports progress, and stops when it is cancelled", async (t) => {
      const { attempt, durward } = await open(t, revision, RUNS);
      const controller = new AbortController();
      const options = { signal: controller.signal, onprogress: () => controller.abort("enough") };
      await assert.rejects(attempt("run", { argv: ["sh", "-c", "sleep 600"] }, options), /enough/);
      await until(() => durward("events", "last", "--json").includes('"code":"cancelled"'));
    });
  });
}
