import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** These are meant for the user's own server, and might name its store. */
const OTHER_SETTINGS = /^HITGRID_(?!CACHE_DIR|THREADS)/;

/**
 * Runs a hitgrid of our own, with fresh keys, that pages from `origin` may call.
 * Each of the two processes ends when the other does.
 */
export function startHitgrid([program, ...words], origin) {
  const [key, secret] = [randomBytes(32).toString("hex"), randomBytes(32).toString("hex")];
  const folder = mkdtempSync(join(tmpdir(), "arena-"));
  const flags = ["--host=127.0.0.1", "--port=0", `--data-dir=${folder}`, `--cors-origin=${origin}`];
  const inherited = Object.entries(process.env).filter(([name]) => !OTHER_SETTINGS.test(name));
  const child = spawn(program, [...words, ...flags], {
    env: { ...Object.fromEntries(inherited), HITGRID_API_KEY: key, HITGRID_TOKEN_SECRET: secret },
    stdio: ["ignore", "pipe", "inherit"],
    detached: true, // Ctrl+C is for us, and we pass it on
  });

  const stop = () => child.kill();
  for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "exit"]) process.on(event, stop);
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  child.on("error", (error) => console.error(`Cannot run ${program}: ${error.message}`));
  child.on("close", () => process.exit(child.killed ? 0 : 1));

  return new Promise((resolve) => {
    let url;
    createInterface(child.stdout).on("line", (line) => {
      console.log(`hitgrid: ${line}`);
      url ??= line.match(/Listening on (\S+)/)?.[1];
      if (line.includes("Ready")) resolve({ url, key, secret, process: child });
    });
  });
}
