// Serves a fixed page on loopback until stdin ends. Prints its port, then answers each line of input
// with the requests served so far.
import http from 'node:http';
import readline from 'node:readline';

let served = 0;
const server = http.createServer((_, response) => {
  served++;
  response.end('hello, world\n');
});
server.on('connection', (socket) => socket.unref());
server.listen(0, '127.0.0.1', () => console.log(server.address().port)).unref();

readline.createInterface({ input: process.stdin })
  .on('line', () => console.log(served));
