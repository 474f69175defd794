"""A server's settings: from a flag, else from a `HITGRID_*` variable, else the default."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, TypeVar

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, ValidationError, create_model
from pydantic_settings import BaseSettings, SettingsConfigDict

from hitgrid.errors import InvalidInputError


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HITGRID_", env_ignore_empty=True, frozen=True)


class Settings(_Environment):
    """How to serve."""

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    threads: PositiveInt | None = None
    data_dir: Path = user_data_path("hitgrid", appauthor=False)
    fsync: bool = False


Loaded = TypeVar("Loaded", bound=BaseSettings)
Bounds = TypeVar("Bounds")


def load(settings: type[Loaded], **flags: Any) -> Loaded:
    """Read the environment. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        source = f"--{name.replace('_', '-')}" if name in given else f"HITGRID_{name.upper()}"
        raise InvalidInputError.at(source, fault["msg"]) from None


def load_limits(bounds: type[Bounds]) -> Bounds:
    """Each field of a dataclass of limits from its variable."""
    fields: dict[str, Any] = {
        limit.name: (limit.type, Field(limit.default, ge=0))
        for limit in dataclasses.fields(bounds)  # type: ignore[arg-type]
    }
    return bounds(**dict(load(create_model("Limits", __base__=_Environment, **fields))))
