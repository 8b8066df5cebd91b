// An app that uses the JavaScript client. It takes a command a line, and prints what happens.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [client, server, settings] = process.argv.slice(2);
const { LiveStream } = await import(client);
const { tokensFrom, ...options } = JSON.parse(settings);
const print = (event) => console.log(JSON.stringify(event));

async function fetchToken() {
  const headers = { authorization: `Bearer ${tokensFrom}` };
  const { token } = await (await fetch(`${server}/v1/tokens`, { method: "POST", headers })).json();
  print({ token });
  return token;
}

const stream = new LiveStream(server, {
  ...(tokensFrom && { credential: fetchToken }),
  ...options,
  onMessage: print,
  onState: (state, cause) => print({ state, cause: cause?.code }),
});
const commands = createInterface({ input: process.stdin });
commands.on("line", (line) => {
  const { send, update, end, close } = JSON.parse(line);
  if (send) {
    const bytes = readFileSync(send);
    for (let start = 0; start < bytes.length; start += 3333) stream.send(bytes.subarray(start, start + 3333));
  }
  if (update) stream.update(update);
  if (end) stream.end();
  if (close) stream.close();
});
await stream.done.then(
  (summary) => print({ summary, keptS: stream.unansweredS }),
  ({ code, message }) => print({ error: code, message }),
);
process.stdin.destroy(); // and nothing else may keep Node running
