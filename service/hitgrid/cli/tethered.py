"""A throwaway server: a child process that ends with its parent, and leaves nothing stored."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from hitgrid.errors import HitgridError

_PASSED_ON = ("HITGRID_CACHE_DIR", "HITGRID_THREADS")  # others are meant for the user's own server
_CHILD = f"from {__name__} import serve_until_cut; serve_until_cut()"


@contextmanager
def throwaway_server(port: int, say: Callable[[str], None]) -> Iterator[str]:
    """The URL of a ready server on loopback. `say` is given whatever else it prints."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("HITGRID_") or name in _PASSED_ON
    }
    with (
        TemporaryDirectory(prefix="hitgrid-demo-") as folder,
        subprocess.Popen(  # noqa: S603 - this interpreter, and no text of the user's
            [sys.executable, "-P", "-c", _CHILD, "serve", "--port", str(port)],
            env=environment | {"HITGRID_DATA_DIR": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,  # Ctrl+C is for the parent, which has calls to finish
        ) as child,
    ):
        lines = map(str.rstrip, child.stdout or ())
        relay = threading.Thread(target=lambda: list(map(say, lines)), daemon=True)
        try:
            url = _when_ready(lines, say)
            relay.start()
            yield url
        finally:
            child.kill()  # it holds nothing worth an orderly end
            if relay.is_alive():
                relay.join()


def _when_ready(lines: Iterable[str], say: Callable[[str], None]) -> str:
    url = ""
    for line in lines:
        if listening := re.match(r"Listening on (\S+)", line):
            url = listening[1]
        elif line.startswith("Ready"):
            return url
        elif line.startswith("hitgrid: "):
            raise HitgridError(line.removeprefix("hitgrid: ").replace("--host or ", ""))
        else:
            say(line)
    raise HitgridError("the server ended before it was ready")


def serve_until_cut() -> None:
    """The child's side. Its standard input closes when the parent dies, however that happens."""
    from hitgrid.cli import main  # noqa: PLC0415 - which imports this module

    # On Windows, a read that waits on standard input itself would block the loading of libraries.
    tether = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def end_with_parent() -> None:
        os.read(tether, 1)
        shutil.rmtree(os.environ["HITGRID_DATA_DIR"], ignore_errors=True)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_parent, daemon=True).start()
    main()
