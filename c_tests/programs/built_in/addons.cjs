// Has npm's bcrypt and an addon of our own use the pool. Usage: node addons.cjs BCRYPT_DIRECTORY ADDON
const assert = require('node:assert');

const bcrypt = require(process.argv[2]);
const addon = require(process.argv[3]);

async function main() {
  const words = Array.from({ length: 20 }, (_, index) => `word ${index}`);
  const hashes = await Promise.all(words.map((word) => bcrypt.hash(word, bcrypt.genSaltSync(4))));
  for (const [index, hash] of hashes.entries()) {
    assert(await bcrypt.compare(words[index], hash));
    assert(!(await bcrypt.compare('another word', hash)));
  }
  console.log('bcrypt works');
  addon();
}

main();
