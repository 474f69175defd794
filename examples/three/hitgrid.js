// All that a three.js program needs in order to pick through hitgrid.

export class World {
  constructor(server, name) {
    this.url = `${server}/v1/worlds/${name}`;
  }

  async call(method, route, body) {
    const headers = { "Content-Type": "application/json" };
    const reply = await fetch(this.url + route, { method, headers, body: JSON.stringify(body) });
    const answer = await reply.json();
    if (!reply.ok) throw new Error(answer.detail);
    return answer;
  }

  /** Make an object of each mesh, with its name as the id. Shared geometry is sent once. */
  async add(meshes) {
    for (const geometry of new Set(meshes.map((mesh) => mesh.geometry))) {
      // Without `weld`, the seam of a sphere or a cylinder is a crack, and it has no inside.
      const mesh = { ...trianglesOf(geometry), weld: true };
      await this.call("PUT", `/meshes/geometry-${geometry.id}`, mesh);
    }
    const upsert = meshes.map((mesh) => {
      mesh.updateWorldMatrix(true, false);
      const shape = { type: "mesh", mesh: `geometry-${mesh.geometry.id}` };
      return { id: mesh.name, shape, matrix: mesh.matrixWorld.elements };
    });
    await this.call("POST", "/update", { upsert });
  }

  /** What is under a pointer event. Both are in CSS pixels, so the pixel ratio plays no part. */
  pick(camera, canvas, event) {
    camera.updateMatrixWorld();
    const { x, y, width, height } = canvas.getBoundingClientRect();
    return this.call("POST", "/pick", {
      camera: {
        view: camera.matrixWorldInverse.elements,
        projection: camera.projectionMatrix.elements,
        depth_range: [-1, 1],
      },
      viewport: { x, y, width, height },
      mouse: { x: event.clientX, y: event.clientY },
      backfaces: false, // as three.js draws by default
    });
  }
}

function trianglesOf({ attributes: { position }, index }) {
  const rows = (count, row) => Array.from({ length: count }, (_, at) => row(at));
  const corner = (at) => (index ? index.getX(at) : at);
  return {
    vertices: rows(position.count, (at) => [position.getX(at), position.getY(at), position.getZ(at)]),
    triangles: rows((index ?? position).count / 3, (at) => rows(3, (side) => corner(3 * at + side))),
  };
}
