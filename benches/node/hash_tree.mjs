// Walks a directory and prints one SHA-256 over the names, sizes and contents of its files.
// Run: node hash_tree.mjs DIRECTORY
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';

const DIRECTORYS_AT_ONCE = 16;
const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const lines = [];

// Hashes the files of one directory and returns its subdirectories.
async function visit(directory) {
  const subdirectories = [];
  for (const name of await fs.readdir(directory)) {
    const file = path.join(directory, name);
    const stats = await fs.lstat(file);
    if (stats.isDirectory()) subdirectories.push(file);
    else lines.push(`${file} ${stats.size} ${sha256(await fs.readFile(file))}`);
  }
  return subdirectories;
}

const waiting = [process.argv[2]];
while (waiting.length > 0) {
  const found = await Promise.all(waiting.splice(0, DIRECTORYS_AT_ONCE).map(visit));
  waiting.push(...found.flat());
}
console.log(sha256(lines.sort().join('\n')));
