// Stalls in each kind of function, one after another, and then in a child process.
const { fork } = require('child_process');
const spin = () => { for (const end = Date.now() + 300; Date.now() < end; ); };

class Invoice {
  constructor() { spin(); } // expect: Invoice
  static fromRow() { spin(); } // expect: fromRow
}
function* pages() { yield spin(); } // expect: pages
function größeBerechnen() { 计算(); } // expect: größeBerechnen
function 计算() { spin(); } // expect: 计算

function descend(depth) { return depth ? descend(depth - 1) + 1 : spin(); } // expect: descend
function walkTree() { descend(5000); } // expect: walkTree

// Once this is hot, V8 compiles it into its caller, and it has no frame of its own.
function checksum(count) { let sum = 0; for (let i = 0; i < count; i++) sum = (sum * 31 + i) & 0xffff; return sum; } // expect: checksum
function verify(count) { return checksum(count) + 1; } // expect: verify
function warmUp() { for (let i = 0; i < 2e5; i++) verify(5); }
function verifyAll() { for (const end = Date.now() + 300; Date.now() < end; ) verify(1e7); }

function inChild() { spin(); spin(); } // expect: inChild

const steps = process.send ? [inChild] : [
  warmUp, () => new Invoice(), Invoice.fromRow, () => [...pages()], größeBerechnen, walkTree, verifyAll,
  () => fork(__filename),
];
(function next() {
  if (steps.length) setTimeout(() => { steps.shift()(); next(); }, 40);
})();
