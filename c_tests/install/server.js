// Serves itself one request, then prints the file that Gyre was loaded from.
const fs = require("node:fs");
const http = require("node:http");

const server = http.createServer((request, response) => fs.createReadStream("/proc/self/maps").pipe(response));
server.listen(0, "127.0.0.1", async () => {
  const maps = await (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
  console.log(maps.match(/\/.*\/libuv\.so\.1$/m)?.[0]);
  server.close();
});
