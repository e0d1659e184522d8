// Runs each nesting on standard input, and prints its callbacks in the order that they ran, each
// as its letter and its position in the line.
'use strict';
const fs = require('node:fs');

const nobodyNotifies = new Int32Array(new SharedArrayBuffer(4));

// Node's shortest timer is 1 ms on a clock of whole milliseconds.
function startDueTimer(callback) {
  setTimeout(callback, 1);
  Atomics.wait(nobodyNotifies, 0, 0, 2);
}

const QUEUES = { t: process.nextTick, m: queueMicrotask, i: setImmediate, T: startDueTimer };

function run(nesting, done) {
  const trace = [];
  let outstanding = 0;

  // Returns the position after the callback's closing bracket.
  function skip(position) {
    position += 2;
    while (nesting[position] !== ')') position = skip(position);
    return position + 1;
  }

  function queue(position) {
    outstanding++;
    QUEUES[nesting[position]](() => {
      trace.push(` ${nesting[position]}${position}`);
      for (let child = position + 2; nesting[child] !== ')'; child = skip(child)) queue(child);
      if (--outstanding === 0) done(trace.join(''));
    });
  }

  queue(0);
}

async function main() {
  for (const nesting of fs.readFileSync(0, 'utf8').trimEnd().split('\n')) {
    console.log(await new Promise((done) => run(nesting, done)));
  }
}

main();
