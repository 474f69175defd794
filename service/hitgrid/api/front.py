"""What every request passes first: access, the choice of route, metrics and the access log."""

import logging
from time import perf_counter

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hitgrid.api.access import Access, preflight, right_for
from hitgrid.api.metrics import Metrics
from hitgrid.api.problems import problem_for
from hitgrid.api.worlds import WorldRoutes
from hitgrid.errors import HitgridError

ACCESS_LOG = logging.getLogger("hitgrid.access")
_MOST_LOGGED = 512


class Front:
    """Answers the operations itself, and passes other paths that may be asked on to `others`."""

    def __init__(
        self, worlds: WorldRoutes, others: ASGIApp, access: Access, metrics: Metrics
    ) -> None:
        self._worlds = worlds
        self._others = others
        self._access = access
        self._metrics = metrics
        self._is_logged = ACCESS_LOG.isEnabledFor(logging.INFO)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one request."""
        if scope["type"] != "http":
            await self._others(scope, receive, send)
            return
        started, headers = perf_counter(), dict(scope["headers"])
        route = self._worlds.find(scope["method"], scope["path"])
        cors: list[tuple[bytes, bytes]] = []
        has_replied = False

        async def reply(message: Message) -> None:
            nonlocal has_replied
            if not has_replied:
                has_replied = True
                if cors:
                    message["headers"] = [*message.get("headers", ()), *cors]
                name = route.operation if route else getattr(scope.get("route"), "name", None)
                self._record(scope, name or "other", message["status"], perf_counter() - started)
            await send(message)

        try:
            cors = self._access.check_site(headers)
            if cors and scope["method"] == "OPTIONS":
                await preflight()(scope, receive, reply)
            elif route:
                guest = self._access.identify(headers, route.right, route.world)
                await self._worlds.answer(route, guest, headers, scope, receive, reply)
            else:
                self._access.identify(headers, right_for(scope["path"]))
                await self._others(scope, receive, reply)
        except ClientDisconnect:
            pass  # nobody is left to tell, and half a body is never acted on
        except Exception as error:
            if not has_replied:
                await problem_for(error)(scope, receive, reply)
            if not isinstance(error, HitgridError | HTTPException | MemoryError):
                raise  # for the server to log

    def _record(self, scope: Scope, route: str, status: int, seconds: float) -> None:
        self._metrics.observe(route, status, seconds)
        if self._is_logged:
            # Neither headers nor the query: a key may stand in either, if only by mistake.
            facts = {
                "client": (scope["client"] or [None])[0],
                "method": scope["method"],
                "path": scope["path"][:_MOST_LOGGED],
                "route": route,
                "status": status,
                "seconds": round(seconds, 6),
            }
            ACCESS_LOG.info("request", extra={"facts": facts})
