// Fills dist/: modules with their types, and browser.js, which is one file for an import map.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });

const licence = readFileSync("node_modules/@msgpack/msgpack/LICENSE", "utf8");
buildSync({
  entryPoints: ["dist/index.js"],
  outfile: "dist/browser.js",
  bundle: true,
  minify: true,
  format: "esm",
  banner: { js: `/*! Includes @msgpack/msgpack.\n\n${licence}*/` },
});
