// Accepts connections on loopback until stdin ends. Prints its port, then sends each line of input to every
// connection, and answers with how many there are and for how many nanoseconds that held the loop.
import net from 'node:net';
import readline from 'node:readline';

const sockets = [];
const server = net.createServer({ noDelay: true }, (socket) => {
  sockets.push(socket);
  socket.unref().on('error', () => {}).write('\n');
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port)).unref();

readline.createInterface({ input: process.stdin })
  .on('line', (line) => {
    const message = Buffer.from(line);
    const began = process.hrtime.bigint();
    for (const socket of sockets) socket.write(message);
    console.log(`${sockets.length} ${process.hrtime.bigint() - began}`);
  });
