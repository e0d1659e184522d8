// Checks that Node loses and tears nothing on standard descriptors that it shares with other processes.
// Run: node node_stdio.cjs
'use strict';
const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { text } = require('node:stream/consumers');

const REPORT_SIZE = 1 << 20;
const RECORD_SIZE = 100_000;
const RECORDS = 600;

const roles = {
  print() {
    process.stdout.write('');
    spawnSync('true', { stdio: 'inherit' });
    process.stdout.write('x'.repeat(REPORT_SIZE));
    process.exit(0);
  },

  // Starts when it is told to, and prints the number of each record that it got whole.
  async read() {
    await new Promise((resolve) => process.once('message', resolve).send('ready'));
    process.disconnect();
    const record = Buffer.alloc(RECORD_SIZE);
    const next = () => fs.read(0, record, 0, RECORD_SIZE, null, (error, size) => {
      assert.ifError(error);
      if (size === 0) return;
      assert.ok(size === RECORD_SIZE && record.equals(recordOf(record.readUInt32LE())), 'a record is torn');
      console.log(record.readUInt32LE());
      next();
    });
    next();
  },
};

function recordOf(number) {
  return Buffer.alloc(RECORD_SIZE, Buffer.from(new Uint32Array([number]).buffer));
}

function printToASlowPipe() {
  const script = '"$0" "$1" print | { sleep 1; wc -c; }';
  const { stdout } = spawnSync('sh', ['-c', script, process.execPath, __filename], { stdio: ['ignore', 'pipe', 2] });
  assert.equal(Number(stdout), REPORT_SIZE);
  console.log('ok a report printed after spawnSync reaches a slow reader whole');
}

async function shareStandardInput() {
  const numbers = Array.from({ length: RECORDS }, (_, number) => number);
  fs.writeFileSync('input', Buffer.concat(numbers.map(recordOf)), { flush: true });
  // Reads are at risk while only a part of the file is cached.
  assert.equal(spawnSync('dd', ['if=input', 'iflag=nocache', 'count=0']).status, 0);
  const stdio = [fs.openSync('input'), 'pipe', 'inherit', 'ipc'];
  const readers = [1, 2].map(() => spawn(process.execPath, [__filename, 'read'], { stdio }));
  await Promise.all(readers.map((reader) => once(reader, 'message')));
  const outputs = await Promise.all(readers.map(async (reader) => {
    reader.send('go');
    const [output, [status]] = await Promise.all([text(reader.stdout), once(reader, 'exit')]);
    assert.equal(status, 0);
    return output;
  }));
  assert.deepEqual(outputs.join('').trim().split('\n').map(Number).sort((a, b) => a - b), numbers);
  console.log('ok two processes on one input get every record once, and whole');
}

if (process.argv[2]) {
  roles[process.argv[2]]();
} else {
  printToASlowPipe();
  shareStandardInput();
}
