// What test_recipes.py sends on standard input, and how the answer goes back.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const given = JSON.parse(readFileSync(0, "utf8"));
export const { boxes, spots } = given;

export const engine = createRequire(given.package);

export const recipe = (names) =>
  new Function(...Object.keys(names), `${given.recipe}; return pickBody`)(...Object.values(names));

export function report(matrices, views) {
  console.log(JSON.stringify({ matrices, views: Object.fromEntries(views) }));
}
