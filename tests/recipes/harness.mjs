// What test_recipes.py sends on standard input, and how the answer goes back.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const given = JSON.parse(readFileSync(0, "utf8"));
export const { boxes, spots } = given;

export const engine = createRequire(given.package);

/** The manual's `pickBody`, or without a recipe the TypeScript client's helper. */
export async function recipe(names, helpers) {
  if (!given.recipe) return (await import(pathToFileURL(engine.resolve("hitgrid"))))[helpers].pointer;
  return new Function(...Object.keys(names), `${given.recipe}; return pickBody`)(...Object.values(names));
}

export function report(matrices, views) {
  console.log(JSON.stringify({ matrices, views: Object.fromEntries(views) }));
}
