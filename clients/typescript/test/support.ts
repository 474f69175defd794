/** A real server, which tests/browser/typescript_client.py starts, and a proxy that misbehaves. */

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { Client, type ClientOptions } from "hitgrid";

export const { HITGRID_URL: url = "", HITGRID_API_KEY: key = "" } = process.env;
export const client = new Client(url, { key });
export const BALL = { type: "sphere", radius: 1 } as const;

/** A new world, with the balls 1 and 2 at x = 0 and x = 5. */
export async function twoBalls() {
  const name = randomUUID();
  const world = client.world(name);
  const positions = Float32Array.of(0, 0, 0, 5, 0, 0);
  await world.update({ spawn: [{ shape: BALL, ids: [1, 2], positions }] });
  return { name, world };
}

export type Handler = (incoming: IncomingMessage, outgoing: ServerResponse) => void;

/** Sends the request on to the server, and has `deliver` deal with the reply. */
export function relay(deliver: Handler): Handler {
  return (incoming, outgoing) => {
    const { method, headers } = incoming;
    const onward = request(url + incoming.url, { method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode ?? 0, reply.headers);
      deliver(reply, outgoing);
    });
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  };
}

export const pass = relay((reply, outgoing) => reply.pipe(outgoing));
export const loseReply = relay((_, outgoing) => outgoing.destroy());
export const stall: Handler = () => {};

export function answer(status: number, headers = {}): Handler {
  return (_, outgoing) => outgoing.writeHead(status, headers).end("<html>a proxy's page</html>");
}

/** A client whose requests meet these handlers in turn, and after them pass. */
export async function through(t: TestContext, handlers: Handler[], options: ClientOptions = {}) {
  const seen: IncomingMessage[] = [];
  const proxy = createServer((incoming, outgoing) => {
    (handlers[seen.push(incoming) - 1] ?? pass)(incoming, outgoing);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const stop = () => proxy.close().closeAllConnections();
  t.after(stop);
  const { port } = proxy.address() as AddressInfo;
  return { client: new Client(`http://127.0.0.1:${port}`, { key, ...options }), seen, stop };
}
