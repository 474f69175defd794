"""`hitgrid token`."""

from time import time
from typing import Annotated

import typer

from hitgrid.errors import InvalidInputError
from hitgrid.schema.claims import ALGORITHM, Claims
from hitgrid.server.settings import Signing, load

_TEN_YEARS = 3650 * 24 * 3600


def token(
    world: Annotated[str, typer.Argument(help="The world that it opens.")],
    ops: Annotated[
        list[str] | None,
        typer.Option(
            help="A query that it opens, or notify. May be repeated, or have commas.",
            show_default="pick",
        ),
    ] = None,
    mask: Annotated[
        int | None, typer.Option(help="The layers that it sees.", show_default="every bit")
    ] = None,
    sub: Annotated[str | None, typer.Option(help="The subject of its pick events.")] = None,
    seconds: Annotated[int, typer.Option(min=1, max=_TEN_YEARS, help="How long it lasts.")] = 3600,
) -> None:
    """Print a token that lets a browser into one world, signed with HITGRID_TOKEN_SECRET."""
    import jwt  # noqa: PLC0415

    if (secret := load(Signing).token_secret) is None:
        raise InvalidInputError.at("HITGRID_TOKEN_SECRET", "must be set, as it is for the server")
    named = ",".join(ops).replace(",", " ").split() if ops else None
    given = {"exp": int(time()) + seconds, "world": world, "ops": named, "mask": mask, "sub": sub}
    claims = {name: value for name, value in given.items() if value is not None}
    Claims.parse(claims)
    try:
        typer.echo(jwt.encode(claims, secret.get_secret_value(), ALGORITHM))
    except jwt.InvalidKeyError as error:
        raise InvalidInputError.at("HITGRID_TOKEN_SECRET", str(error)) from None
