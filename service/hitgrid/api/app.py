"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from hitgrid.api.access import Access
from hitgrid.api.bodies import Bodies
from hitgrid.api.events import add_events
from hitgrid.api.formats import reply_format
from hitgrid.api.front import Front
from hitgrid.api.hang_ups import HangUps
from hitgrid.api.metrics import METRICS_TYPE, Metrics
from hitgrid.api.openapi import add_worlds, problems
from hitgrid.api.problems import report_problems
from hitgrid.api.worlds import WorldRoutes
from hitgrid.errors import UnavailableError
from hitgrid.hosting.host import Host
from hitgrid.schema.wire import WORLDS
from hitgrid.version import VERSION

_DESCRIPTION = """\
Exact picking and collision for 3D worlds. Start with `update`, which creates its world.

Vectors are `[x, y, z]` and quaternions `[x, y, z, w]`. A matrix is 16 numbers, column after column.

Bodies and replies are JSON, or MessagePack by `Content-Type` and `Accept: application/msgpack`.
There a column may be packed, row after row, as `{"dtype": "<f8", "data": bytes}`; the types are
`<f4`, `<f8`, `<i4`, `<u4` and `<i8`. Replies pack every column, with -1, infinity or NaN for null,
except the ids of a world that has ever held a string id.
"""


def create_app(host: Host, access: Access, bodies: Bodies, hang_ups: HangUps) -> ASGIApp:
    """The service for a host's worlds. It closes the host when it stops."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await host.close()

    app = FastAPIOffline(  # serves the scripts of /docs itself
        title="hitgrid",
        version=VERSION,
        description=_DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    own_routes = app.openapi
    app.openapi = cache(lambda: add_worlds(own_routes()))  # type: ignore[method-assign]
    report_problems(app)
    add_events(app, host)
    metrics = Metrics()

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
            raise UnavailableError("hitgrid is still starting")
        return {"status": "ready"}

    @app.get(
        "/metrics", tags=["Health"], summary="Prometheus metrics", response_class=PlainTextResponse
    )
    async def read_metrics() -> Response:
        page = metrics.render(await host.stats(), bodies.buffered)
        return Response(page, media_type=METRICS_TYPE)

    return Front(WorldRoutes(host, bodies, hang_ups), app, access, metrics)
