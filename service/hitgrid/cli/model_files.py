"""Model files on disk, as the self-contained bytes that a world imports."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

import typer

from hitgrid.errors import InvalidInputError
from hitgrid.formats.gltf.document import read_json
from hitgrid.formats.scene import refusal
from hitgrid.formats.text import narrow

_SUFFIXES = (".bin", ".glbin", ".glbuf")  # those that glTF names
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)

Radius = Annotated[
    float | None,
    typer.Option(
        metavar="LENGTH",
        help="Read points and lines too, as balls and capsules of this radius.",
    ),
]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Make an error about the file start with its path."""
    try:
        yield
    except OSError as error:
        raise InvalidInputError.at(str(path), error.strerror or str(error)) from None
    except InvalidInputError as error:
        if not error.detail.startswith("file: "):
            raise
        raise InvalidInputError.at(str(path), error.detail.removeprefix("file: ")) from None


def read_model(path: Path) -> bytes:
    """The file's bytes. A glTF's side buffers are put into it."""
    data = path.read_bytes()
    if not narrow(data[:1024]).lstrip().startswith(b"{"):
        return data
    try:
        tree = read_json(data)
    except InvalidInputError:
        return data  # a binary STL may start so too; if not, the import says what is wrong
    buffers = tree.get("buffers")
    beside = list(filter(_is_beside, buffers)) if isinstance(buffers, list) else []
    embedded: set[Path] = set()
    for buffer in beside:
        side_file = _side_file(path.parent, buffer["uri"])
        if side_file in embedded:  # or a small file could ask for any amount of memory
            raise refusal(f"two of its buffers name the side file {buffer['uri']!r:.200}")
        text = base64.b64encode(_read_side_file(side_file, buffer)).decode()
        embedded.add(side_file)
        buffer["uri"] = f"data:application/octet-stream;base64,{text}"
    return json.dumps(tree).encode() if beside else data


def _is_beside(buffer: Any) -> bool:
    uri = buffer.get("uri") if isinstance(buffer, dict) else None
    if not isinstance(uri, str) or not uri or uri[:5].lower() == "data:":
        return False
    # A meshopt fallback is for readers that cannot decompress, and is often not shipped.
    extensions = buffer.get("extensions")
    marks = extensions.values() if isinstance(extensions, dict) else ()
    return not any(isinstance(mark, dict) and mark.get("fallback") for mark in marks)


def _side_file(folder: Path, uri: str) -> Path:
    """A model may come from anyone, and `load` sends on what is read: so only its own buffers."""
    # Some exporters write Windows separators, and some do not percent-encode.
    for name in (unquote(uri), uri):
        written = Path(name.replace("\\", "/"))
        # Judged as written first: on Windows, merely to resolve a path can call another machine.
        if _SCHEME.match(name) or written.anchor:
            raise _not_opened(uri)
        try:
            found = (folder / written).resolve()
            exists = found.is_file()
        except (OSError, ValueError, RuntimeError):  # no file can have the name, or links loop
            continue
        if not found.is_relative_to(folder.resolve()) or found.suffix.lower() not in _SUFFIXES:
            raise _not_opened(uri)
        if exists:
            return found
    raise refusal(f"its side file {uri!r:.200} is missing; keep the two together")


def _not_opened(uri: str) -> InvalidInputError:
    return refusal(
        f"it names the side file {uri!r:.200}, but only a .bin in or below the model's folder, "
        "named by a relative path, is opened; export it as GLB"
    )


def _read_side_file(path: Path, buffer: dict[str, Any]) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise refusal(f"its side file {buffer['uri']!r:.200}: {error.strerror}") from None
