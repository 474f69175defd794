"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response

from hitgrid.api.formats import reply_format
from hitgrid.api.openapi import add_worlds, problems
from hitgrid.api.problems import report_problems
from hitgrid.api.worlds import WORLDS, WorldRoutes
from hitgrid.hosting.host import Host
from hitgrid.version import VERSION

_DESCRIPTION = """\
Exact picking and collision for 3D worlds. Start with `update`, which creates its world.

Vectors are `[x, y, z]` and quaternions `[x, y, z, w]`. A matrix is 16 numbers, column after column.

Bodies and replies are JSON, or MessagePack by `Content-Type` and `Accept: application/msgpack`.
There a column may be packed, row after row, as `{"dtype": "<f8", "data": bytes}`; the types are
`<f4`, `<f8`, `<i4`, `<u4` and `<i8`. Replies pack every column, with -1, infinity or NaN for null,
except the ids of a world that has ever held a string id.
"""


class _Service(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The whole schema, which is put together when it is first asked for."""
        if self.openapi_schema is None:
            self.openapi_schema = add_worlds(super().openapi())
        return self.openapi_schema


def create_app(host: Host) -> FastAPI:
    """The service for a host's worlds. It closes the host when it stops."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await host.close()

    app = _Service(
        title="hitgrid",
        version=VERSION,
        description=_DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(WorldRoutes, host=host)
    report_problems(app)

    @app.get(WORLDS, tags=["Contents"], summary="List the worlds")
    async def list_worlds(request: Request) -> Response:
        wanted = reply_format(request.headers.get("accept", "").encode("latin-1"))
        return Response(await host.list_worlds(wanted), 200, {"Vary": "accept"}, wanted)

    @app.get("/healthz", tags=["Health"], summary="Whether the process is alive")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz", tags=["Health"], summary="Whether it can answer", responses=problems(503))
    async def readiness() -> dict[str, str]:
        if not host.is_ready:
            raise HTTPException(503, "hitgrid is still starting", {"Retry-After": "1"})
        return {"status": "ready"}

    return app
