// Checks that arguments, stdio, signals and the exit status pass through a packaged command.
// Usage: node passing.js COMMAND
const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { test } = require("node:test");

const command = process.argv[2];
const node = (source) => ["run", "--", "node", "-e", source];

test("arguments, bytes and the status arrive unchanged", () => {
  const input = Buffer.from(Array.from({ length: 200_000 }, (_, index) => index));
  const words = ["", "a b", "$HOME", "*", "'\"\n"];
  const source = `process.stdin.pipe(process.stdout); process.exitCode = 37;
    fs.writeSync(3, JSON.stringify(process.argv.slice(1)))`;
  const result = spawnSync(command, [...node(source), ...words], { input, stdio: Array(4).fill("pipe") });
  assert.deepEqual([result.status, result.stdout, JSON.parse(result.output[3])], [37, input, words]);
});

test("a program that dies of a signal is seen to", () => {
  assert.equal(spawnSync(command, node('process.kill(process.pid, "SIGKILL")')).signal, "SIGKILL");
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR2"]) {
  test(`${signal} reaches the program, with only the command in between`, { timeout: 120_000 }, async () => {
    const source = `process.on("${signal}", () => process.exit(9)); console.log(); setTimeout(() => {}, 100000)`;
    const child = spawn(command, node(source));
    await once(child.stdout, "data");
    assert.match(fs.readlinkSync(`/proc/${child.pid}/exe`), /\/x86_64\/bin\/gyre$/);
    child.kill(signal);
    assert.deepEqual(await once(child, "exit"), [9, null]);
  });
}

test("the static command looks up host names", () => {
  const result = spawnSync(command, ["run", "--metrics", "localhost:0", "--", "true"], { encoding: "utf8" });
  assert.equal(result.status, 0, result.stderr);
});
