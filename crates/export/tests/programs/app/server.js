// A service with a fault: each round blocks its loop, and uses the pool. It ends after ROUNDS, if that is set.
'use strict';
const { pbkdf2 } = require('node:crypto');

function validateName() {
  for (const end = performance.now() + Number(process.env.BLOCK ?? 250); performance.now() < end; );
}

function round(left) {
  if (left === 0) return;
  validateName();
  pbkdf2('password', 'salt', 1000, 32, 'sha256', () => setTimeout(round, 250, left - 1));
}

setTimeout(round, Number(process.env.PAUSE ?? 50), Number(process.env.ROUNDS ?? Infinity));
