"""Blocking work that must not delay the end of the process."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


async def in_background(work: Callable[[], Result]) -> Result:
    """Run on a daemon thread: a pool's thread would make Ctrl+C wait for it."""
    done: Future[Result] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again by the await below
            done.set_exception(error)

    threading.Thread(target=run, name="hitgrid-background", daemon=True).start()
    return await asyncio.wrap_future(done)
