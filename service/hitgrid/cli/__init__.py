"""The `hitgrid` command. Each subcommand loads what it needs only when it runs."""

import sys
from typing import Annotated

import typer

from hitgrid.cli.backup import backup
from hitgrid.cli.collide import collide
from hitgrid.cli.copy import copy
from hitgrid.cli.demo import demo
from hitgrid.cli.load import load
from hitgrid.cli.node import node
from hitgrid.cli.serve import serve
from hitgrid.cli.token import token
from hitgrid.cli.verify import verify
from hitgrid.cli.view import view
from hitgrid.errors import HitgridError
from hitgrid.server.escaping import escaped
from hitgrid.version import VERSION

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo)
app.command()(serve)
app.command()(collide)
app.command()(load)
app.command()(view)
app.command()(token)
app.command()(backup)
app.command()(copy)
app.command()(verify)
app.command()(node)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hitgrid {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Exact picking and collision for 3D worlds."""


def main() -> None:
    """Run the command line. An error that the user can mend is one line, with no traceback."""
    try:
        app(prog_name="hitgrid")
    except HitgridError as error:
        sys.exit(f"hitgrid: {escaped(error.detail)}")
