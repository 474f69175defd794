// The pages' side of the server: a WebSocket for each, and a token with which it may hover.

import { SignJWT } from "jose";
import { WebSocketServer } from "ws";
import { Layer, WORLD } from "../common/rules.js";

const MAX_PLAYERS = 32;
const MAX_NAME = 16;
const TOKEN_SECONDS = 600;
const MAX_BACKLOG_BYTES = 1 << 20;

/** It opens `pick`, in this world only, and does not see the bodies around the hit boxes. */
function signToken(secret, player) {
  const mask = Layer.LEVEL | Layer.HIT_BOX | Layer.ZONE;
  return new SignJWT({ world: WORLD, ops: ["pick"], mask, sub: String(player.id) })
    .setProtectedHeader({ alg: "HS256" })
    .setExpirationTime(`${TOKEN_SECONDS}s`)
    .sign(Buffer.from(secret));
}

/** It is cut between code points: half of an emoji is no text, and hitgrid would refuse it. */
function nameIn({ url }) {
  const name = new URLSearchParams(url.split("?")[1]).get("name") ?? "";
  return [...name.trim()].slice(0, MAX_NAME).join("") || "Nobody";
}

/** One bad number would fail the whole room's frame, so nothing unchecked gets that far. */
function obey(player, { forward, right, yaw, jump, shot }) {
  if (![forward, right, yaw].every(Number.isFinite)) throw new TypeError("bad input");
  player.input = { forward: Math.sign(forward), right: Math.sign(right), yaw, jump: jump === true };
  if (!shot) return;
  const [x, y, z] = shot.direction;
  const isUnit = Math.abs(Math.hypot(x, y, z) - 1) < 0.01;
  if (![x, y, z, shot.tick].every(Number.isFinite) || !isUnit) throw new TypeError("bad shot");
  player.shot = { direction: [x, y, z], tick: shot.tick };
}

/** Lets pages into the game. Returns a function that sends them all a frame. */
export function admitPlayers(site, origin, game, hitgrid) {
  const sockets = new WebSocketServer({ server: site, maxPayload: 1024 });

  sockets.on("connection", (socket, request) => {
    socket.on("error", () => socket.terminate());
    if (request.headers.origin !== origin) return socket.close(1008, `Open ${origin} to play`);
    if (sockets.clients.size > MAX_PLAYERS) return socket.close(1013, "The room is full");

    const player = game.join(nameIn(request));
    const { id, input } = player;
    socket.send(JSON.stringify({ welcome: { id, yaw: input.yaw } }));

    const grant = async () => {
      const token = await signToken(hitgrid.secret, player);
      socket.send(JSON.stringify({ access: { url: hitgrid.url, token } }));
    };
    grant();
    const renewal = setInterval(grant, (TOKEN_SECONDS * 1000) / 2);

    socket.on("message", (text) => {
      try {
        obey(player, JSON.parse(text));
      } catch {
        socket.close(1008, "The server did not understand this page");
      }
    });
    socket.on("close", () => {
      clearInterval(renewal);
      game.leave(player);
    });
  });

  return (frame) => {
    const text = JSON.stringify({ frame });
    for (const socket of sockets.clients) {
      if (socket.bufferedAmount > MAX_BACKLOG_BYTES) socket.terminate();
      else socket.send(text);
    }
  };
}
