// Walks a folder and prints one SHA-256 over the names, sizes and contents of its files.
// Run: node hash_tree.mjs FOLDER
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';

const FOLDERS_AT_ONCE = 16;
const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const lines = [];

// Hashes the files of one folder and returns its subfolders.
async function visit(folder) {
  const subfolders = [];
  for (const name of await fs.readdir(folder)) {
    const file = path.join(folder, name);
    const stats = await fs.lstat(file);
    if (stats.isDirectory()) subfolders.push(file);
    else lines.push(`${file} ${stats.size} ${sha256(await fs.readFile(file))}`);
  }
  return subfolders;
}

const waiting = [process.argv[2]];
while (waiting.length > 0) {
  const found = await Promise.all(waiting.splice(0, FOLDERS_AT_ONCE).map(visit));
  waiting.push(...found.flat());
}
console.log(sha256(lines.sort().join('\n')));
