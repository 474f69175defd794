import { once } from "node:events";
import { createServer } from "node:http";
import { basename, extname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** Bundles the page, and serves it on loopback. */
export async function serveSite(port) {
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL("../page", import.meta.url)),
    entryPoints: ["index.html", "style.css", "main.js"],
    loader: { ".html": "copy" },
    bundle: true,
    format: "esm",
    outdir: "bundled",
    write: false,
  });
  const files = new Map(outputFiles.map((file) => [`/${basename(file.path)}`, file]));
  const site = createServer(({ url }, response) => {
    const file = files.get(url === "/" ? "/index.html" : url);
    if (file) response.writeHead(200, { "Content-Type": TYPES[extname(file.path)] });
    else response.writeHead(404);
    response.end(file?.contents);
  });
  await once(site.listen(port, "127.0.0.1"), "listening");
  return site;
}
