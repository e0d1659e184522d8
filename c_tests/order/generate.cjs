// Prints one random nesting per seed from 1 to COUNT, a line each.
// Run: node generate.cjs COUNT
//
// A callback is a letter, then in brackets the callbacks that it queues: t is a tick, m a microtask,
// i an immediate and T a timer. A line is one immediate, such as i(t(m())T(i())).
//
// Both runners make sure that a timer is due by the next timers phase. That leaves one race: Node
// may run a timer in the very phase that started it, ahead of waiting immediates. So a timers phase
// starts timers only if no immediate is waiting, and then it queues none.
'use strict';
const { createHash } = require('node:crypto');

const MOST_CALLBACKS = 80;
const MOST_CHILDREN = 4;
const DEEPEST_DRAIN = 4;

function generate(seed) {
  let draws = 0;
  let room = MOST_CALLBACKS;
  const below = (n) => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32LE() % n;
  const waiting = { i: [], T: [] };

  function create(kind) {
    const callback = { kind, children: [] };
    waiting[kind]?.push(callback);
    room--;
    return callback;
  }

  function fill(parent, kinds, depth) {
    const count = depth === 0 ? 1 + below(MOST_CHILDREN) : below(DEEPEST_DRAIN - depth + 1);
    while (parent.children.length < count && room > 0) {
      const child = create(kinds[below(kinds.length)]);
      parent.children.push(child);
      if (!(child.kind in waiting)) fill(child, kinds, depth + 1);
    }
  }

  const fillPhase = (phase, kinds) => waiting[phase].splice(0).forEach((each) => fill(each, kinds, 0));
  const root = create('i');
  while (waiting.i.length + waiting.T.length > 0) {
    fillPhase('i', 'tmiT');
    fillPhase('T', waiting.i.length === 0 && below(2) === 0 ? 'tmT' : 'tmi');
  }
  return root;
}

const print = ({ kind, children }) => `${kind}(${children.map(print).join('')})`;

for (let seed = 1; seed <= Number(process.argv[2]); seed++) console.log(print(generate(seed)));
