// Self-verifying Node.js benchmarks of paths that go through libuv.
//
//   node nodebench.mjs --list   names the cases
//   node nodebench.mjs CASE     prints one line of JSON: the figures of measure.py's Sample
//
// CPU is user + system time of all threads. BENCH_MS sets the measured period
// (default 700), which follows a warm-up of half that length.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import crypto from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import zlib from 'node:zlib';

const PERIOD_MS = Number(process.env.BENCH_MS ?? 700);
const WATCHDOG_MS = 60_000;

function tempFile(content) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'nodebench-'));
  process.on('exit', () => fs.rmSync(dir, { recursive: true }));
  const file = path.join(dir, 'data');
  fs.writeFileSync(file, content);
  return file;
}

const lanes = (count, make) => Array.from({ length: count }, make);

// Builds an op from a callback-style call and a test of its result.
const checked = (call, isRight) => (done) =>
  call((error, result) => {
    assert.ifError(error);
    assert(isRight(result));
    done();
  });

// A bare keep-alive client, so that most of the time goes to the server.
async function httpLane(port, body) {
  const request = Buffer.from('GET / HTTP/1.1\r\nHost: bench\r\n\r\n');
  const socket = net.connect({ port, host: '127.0.0.1', noDelay: true }).unref();
  await once(socket, 'connect');
  let response = '';
  let pending;
  socket.on('data', (chunk) => {
    response += chunk.toString('latin1');
    if (!response.endsWith(`\r\n\r\n${body}`)) return;
    assert(response.startsWith('HTTP/1.1 200 OK\r\n'));
    response = '';
    pending();
  });
  return (done) => {
    pending = done;
    socket.write(request);
  };
}

// Each case returns its concurrent lanes. A lane is a function that performs
// one op and then calls `done`.
const cases = {
  // One request on each of 32 keep-alive connections, client in-process.
  async http_hello() {
    const body = 'hello, world\n';
    const server = http.createServer((_, response) => response.end(body));
    server.unref().on('connection', (socket) => socket.unref());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return Promise.all(lanes(32, () => httpLane(server.address().port, body)));
  },

  // A cached 16 KiB file, 16 at once.
  fs_readfile() {
    const content = crypto.randomBytes(16384);
    const file = tempFile(content);
    return lanes(16, () =>
      checked((cb) => fs.readFile(file, cb), (data) => data.equals(content)));
  },

  // One at a time, like a sequence of awaits.
  fs_stat() {
    const file = tempFile('12345');
    return [checked((cb) => fs.stat(file, cb), (stats) => stats.size === 5)];
  },

  // Deflate 1 KiB of text, 16 at once.
  zlib_small() {
    const text = Buffer.alloc(1024, 'a small, compressible payload; ');
    const packed = zlib.deflateSync(text);
    return lanes(16, () =>
      checked((cb) => zlib.deflate(text, cb), (data) => data.equals(packed)));
  },

  // A single round of PBKDF2, 16 at once.
  crypto_small() {
    const args = ['password', 'salt', 1, 32, 'sha256'];
    const key = crypto.pbkdf2Sync(...args);
    return lanes(16, () =>
      checked((cb) => crypto.pbkdf2(...args, cb), (data) => data.equals(key)));
  },

  // One loop iteration per op.
  immediate_chain: () => [(done) => setImmediate(done)],

  // Start a child, collect its output, reap it.
  spawn: () => [(done) => {
    const child = spawn('/bin/echo', ['hello']);
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    child.on('close', (status) => {
      assert(status === 0 && output === 'hello\n');
      done();
    });
  }],
};

// Keeps every lane busy for `ms` and returns the number of ops completed.
async function drive(ops, ms) {
  const deadline = performance.now() + ms;
  let count = 0;
  await Promise.all(ops.map((op) => new Promise((resolve) => {
    op(function done() {
      count++;
      if (performance.now() < deadline) op(done);
      else resolve();
    });
  })));
  return count;
}

async function run(name) {
  const watchdog = setTimeout(() => assert.fail('an op never completed'), WATCHDOG_MS + 2 * PERIOD_MS);
  const ops = await cases[name]();
  await drive(ops, PERIOD_MS / 2);

  const cpuBefore = process.cpuUsage();
  const start = performance.now();
  const count = await drive(ops, PERIOD_MS);
  const seconds = (performance.now() - start) / 1e3;
  const { user, system } = process.cpuUsage(cpuBefore);

  console.log(JSON.stringify({ ops: count, seconds, cpu_seconds: (user + system) / 1e6 }));
  // Nothing else keeps the process alive. process.exit() can deadlock with a V8 thread, on any libuv.
  clearTimeout(watchdog);
}

const arg = process.argv[2];
if (arg === '--list') {
  console.log(Object.keys(cases).join('\n'));
} else if (Object.hasOwn(cases, arg)) {
  await run(arg);
} else {
  console.error('usage: node nodebench.mjs --list | CASE');
  process.exitCode = 2;
}
