// The chains of benches/scheduling.c, in Node.
//
//   node chains.mjs CASE   prints one line of JSON: the figures of measure.py's Sample
//
// BENCH_MS sets the measured period (default 600), which follows a warm-up of half that length.
import { once } from 'node:events';
import net from 'node:net';

const PERIOD_MS = Number(process.env.BENCH_MS ?? 600);
const LINKS_PER_CLOCK_READING = 1024;
const QUEUES = new Map([
  ['tick_chain', process.nextTick],
  ['immediate_chain', setImmediate],
  ['immediates_and_socket', setImmediate],
]);

const queue = QUEUES.get(process.argv[2]);
if (queue === undefined) {
  console.error(`usage: node chains.mjs ${[...QUEUES.keys()].join(' | ')}`);
  process.exit(2);
}

const runChain = (ms) =>
  new Promise((done) => {
    const end = performance.now() + ms;
    let count = 0;
    queue(function link() {
      if (++count % LINKS_PER_CLOCK_READING === 0 && performance.now() >= end) done(count);
      else queue(link);
    });
  });

if (process.argv[2] === 'immediates_and_socket') {
  await once(net.createServer().listen(0, '127.0.0.1').unref(), 'listening');
}
await runChain(PERIOD_MS / 2);
const cpuBefore = process.cpuUsage();
const start = performance.now();
const ops = await runChain(PERIOD_MS);
const seconds = (performance.now() - start) / 1e3;
const { user, system } = process.cpuUsage(cpuBefore);
console.log(JSON.stringify({ ops, seconds, cpu_seconds: (user + system) / 1e6 }));
