// Picks, snaps, measures and lassos through hitgrid. ../README.md says how to run it.
import { Client, fromThree, NoReplyError } from "hitgrid";
import { camera, objects, scene } from "./scene.js";
import { canvas, highlight, mark, outline, renderer } from "./stage.js";

const output = document.querySelector("output");
const port = Number(new URLSearchParams(location.search).get("port") ?? 8000);
const world = new Client(`http://127.0.0.1:${port}`).world("three");

function meshOf(object) {
  if (object.isPoints) return fromThree.cloud(object, { radius: 0.02 });
  if (object.isLine) return fromThree.lines(object, { radius: 0.01 });
  return fromThree.mesh(object.geometry);
}

/** Each object has its name as its id. Shared geometry is sent once. */
async function upload() {
  const owners = new Map(objects.map((object) => [object.geometry.id, object]));
  for (const [id, object] of owners) {
    await world.putMesh({ name: `geometry-${id}`, ...meshOf(object) });
  }
  scene.updateMatrixWorld();
  await world.update({
    upsert: objects.map(({ name, geometry, matrixWorld }) => ({
      id: name,
      shape: { type: "mesh", mesh: `geometry-${geometry.id}` },
      matrix: matrixWorld.elements,
    })),
  });
}

const section = () => ({ ...fromThree.clipping(renderer.clippingPlanes), caps: true });

function pick(event) {
  const pointer = fromThree.pointer(camera, canvas, event);
  return world.pick({ ...pointer, ...section(), radius: 8, snap: ["vertex", "edge"] });
}

let latest; // where the pointer is, while a hover's question is out
async function hover(event) {
  const isAsking = latest !== undefined;
  latest = event;
  if (isAsking) return;
  try {
    do {
      event = latest;
      const { snap } = await pick(event);
      mark("snap", snap ? [snap.point] : []);
    } while (event !== latest);
  } finally {
    latest = undefined;
  }
}

let ends = []; // of the ruler: every second click completes it
async function measure(event) {
  const { id, point, cap, snap } = await pick(event);
  ends = id === null ? [] : [...(ends.length === 1 ? ends : []), snap?.point ?? point];
  mark("ruler", ends);
  highlight([snap?.id ?? id]);
  const [from, to] = ends;
  const what = snap ? `${snap.kind} of ${snap.id}` : cap ? `cut face of ${id}` : id;
  const length = to && Math.hypot(...to.map((x, axis) => x - from[axis])).toFixed(3);
  output.textContent = to ? `${what}, ${length} from the last click` : (what ?? "nothing");
}

async function select(drag) {
  const lasso = fromThree.lasso(camera, canvas, drag);
  const { ids } = await world.select({ ...lasso, ...section(), mode: "visible" });
  highlight(ids);
  output.textContent = ids.join(", ") || "nothing";
}

function complain(error) {
  const advice = `is hitgrid serving on port ${port}, with --cors-origin ${location.origin}?`;
  output.textContent = error instanceof NoReplyError ? `No reply: ${advice}` : error.message;
}

function listen() {
  let drag = [];
  canvas.addEventListener("pointerdown", (event) => (drag = [event]));
  canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons) return hover(event).catch(complain);
    drag.push(event);
    if (drag[0].shiftKey)
      outline(
        "lasso",
        drag.map(({ x, y }) => [x, y]),
      );
  });
  canvas.addEventListener("click", (event) => {
    outline("lasso", []);
    const isStill = drag.every(({ x, y }) => Math.hypot(x - event.x, y - event.y) < 4);
    if (isStill) measure(event).catch(complain);
    else if (drag[0].shiftKey) select(drag).catch(complain);
  });
  output.textContent = "Click two points to measure. Drag to orbit, or with Shift to lasso.";
}

upload().then(listen, complain);
