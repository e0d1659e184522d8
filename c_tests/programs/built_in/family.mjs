// Runs a loop in a worker thread, a cluster worker and a child process, and prints who ran one.
import { fork } from 'node:child_process';
import cluster from 'node:cluster';
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { Worker, isMainThread } from 'node:worker_threads';

const script = fileURLToPath(import.meta.url);
await readFile(script);
const [pid, , thread] = readlinkSync('/proc/thread-self').split('/').map(Number);
console.log(`ran ${pid} ${thread}`);

if (cluster.isWorker) {
  cluster.worker.disconnect();
} else if (isMainThread && !process.send) {
  for (const start of [() => new Worker(script), () => cluster.fork(), () => fork(script)]) {
    const [status] = await once(start(), 'exit');
    if (status !== 0) process.exit(1);
  }
}
