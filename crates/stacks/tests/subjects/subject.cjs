// A program to be sampled. For each line of input, it runs the case of that name until a sample has been taken.
// A line with `here: NAME` is where a test expects that frame.
const fs = require('fs'), vm = require('vm');
const { execSync } = require('child_process');
const { Worker } = require('worker_threads');

// The test creates this file when it has seen enough.
const stopFile = process.argv[2];
let turns = 0;
const goOn = () => ++turns % 64 !== 0 || !fs.existsSync(stopFile);
const spin = () => { while (goOn()) for (let i = 0; i < 2e4; i++) turns += 0; }; // here: spin

class Account {
  constructor() { // here: Account
    this.#audit();
  }
  #audit() { // here: #audit
    return this.balance;
  }
  get balance() { // here: get balance
    return spin();
  }
}
class Savings extends Account {
  constructor() { super(); } // here: Savings
}

async function* rows() { // here: rows
  yield await null;
  spin();
}
const handlers = {};
handlers.onClose = function () { [1].forEach(() => spin()); }; // here: handlers.onClose

function matchName() { while (goOn()) /^([a-z]+)+$/.test('a'.repeat(16) + '!'); } // here: matchName
function runChild() { execSync(`while [ ! -e '${stopFile}' ] && kill -0 $PPID; do sleep 0.02; done`); } // here: runChild

function one(count) { let sum = 0; for (let i = 0; i < count; i++) sum = (sum * 31 + i) & 0xffff; return sum; } // here: one
function two(count) { return one(count) + 1; } // here: two

// Functions that are made, called and dropped as fast as can be, so that samples land in prologues and in the
// collector. Each of left's is called only by left, and each of right's only by right.
let kept = [];
function left(i) { const leftInner = () => ({ i, leftLeaf() { return [i, {}]; } }).leftLeaf(); return leftInner(); }
function right(i) { const rightInner = () => ({ i, rightLeaf() { return [{}, i]; } }).rightLeaf(); return rightInner(); }
function churn() {
  while (goOn()) {
    for (let i = 0; i < 2000; i++) kept.push(left(i), right(i));
    if (kept.length > 2e4) kept = [];
  }
}

const cases = {
  classes: () => new Savings(),
  async generators() { for await (const row of rows()) void row; },
  inferred: handlers.onClose,
  matchName,
  runChild,
  churn,
  optimised() {
    for (let i = 0; i < 1e6; i++) two(5);
    while (goOn()) two(1e5);
  },
  // More variables than V8 lists one by one, and a file name that is joined from a slice and another string.
  script() {
    const names = Array.from({ length: 100 }, (_, i) => `v${i}`);
    const source = `\r\n(function crowded(spin) { let ${names}; spin(); return () => [${names}]; })`;
    const filename = `..../a/long/enough/directory/${process.title}`.slice(4, 29) + 'übersicht-😀.js';
    vm.runInThisContext(source, { filename, lineOffset: 100 })(spin);
  },
  worker() {
    const code = `(function inWorker() { while (!require('fs').existsSync(${JSON.stringify(stopFile)})); })()`;
    return new Promise(done => new Worker(code, { eval: true }).on('exit', done));
  },
  module: path => import(path),
};

require('readline').createInterface(process.stdin).on('line', async line => {
  const [name, argument] = line.split('\t');
  await cases[name](argument);
  console.log('done');
});
globalThis.spin = spin;
console.log('ready');
