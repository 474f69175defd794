"""A server's settings: from a flag, else from a `HITGRID_*` variable, else the default."""

import dataclasses
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationError,
    create_model,
)
from pydantic.fields import FieldInfo
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from hitgrid.errors import InvalidInputError

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]+)?")
_SHORTEST_SECRET = 32  # HS256 wants a key as long as its hash
_USUAL_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


def _split(value: Any) -> list[str]:
    """A list is a repeated flag, or has commas."""
    return (value if isinstance(value, str) else ",".join(value)).replace(",", " ").split()


def _origin(text: str) -> str:
    """As a browser writes it."""
    origin = _USUAL_PORT.sub(r"\1\2", text.lower().removesuffix("/"))
    if not _ORIGIN.fullmatch(origin):
        raise ValueError("an origin is * or a scheme and a host, like https://game.example:8443")
    return origin


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]+", text):
        raise ValueError("a host is a name with no scheme or port, like game.example")
    return text.lower().removesuffix(".")


def _key(secret: SecretStr) -> SecretStr:
    key = secret.get_secret_value().strip()  # one that was read from a file ends in a newline
    if not re.fullmatch(r"[ -~]+", key):
        raise ValueError("a key is printable ASCII, so that it fits in a header")
    return SecretStr(key)


def _token_secret(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if len(text.encode()) < _SHORTEST_SECRET:
        raise ValueError(
            f"a secret has {_SHORTEST_SECRET} bytes or more; `openssl rand -hex 32` makes one"
        )
    return SecretStr(text)


def _address(text: str) -> str:
    found = re.fullmatch(r"[A-Za-z0-9._-]+:([0-9]{1,5})", text)
    if not (found and 0 < int(found[1]) < 65536):
        raise ValueError("an address is a host and a port, like 10.0.0.1:6379")
    return text


Address = Annotated[str, AfterValidator(_address)]
Key = Annotated[SecretStr, AfterValidator(_key)]
TokenSecret = Annotated[SecretStr, AfterValidator(_token_secret)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Origins = Annotated[
    list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_split)
]
HostNames = Annotated[
    list[Annotated[str, AfterValidator(_host_name)]], NoDecode, BeforeValidator(_split)
]


class _Variables(EnvSettingsSource):
    def __call__(self) -> dict[str, Any]:
        values = super().__call__()
        # Kubernetes sets HITGRID_PORT=tcp://10.0.0.1:80 in every pod beside a Service "hitgrid".
        if values.get("port", "").startswith("tcp://"):
            del values["port"]
        return values


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HITGRID_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        *_sources: PydanticBaseSettingsSource,
        **_named_sources: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, _Variables(settings_cls)


class Settings(_Environment):
    """How to serve."""

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    """The address to listen on. Any but loopback needs a key."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    """The port; 0 takes any free one."""
    threads: PositiveInt | None = None
    """The most threads for kernels; by default, every core that a CPU quota leaves."""
    data_dir: Path = user_data_path("hitgrid", appauthor=False)
    """Where worlds are stored."""
    fsync: bool = False
    """Make writes survive a loss of power too."""
    ray: Address | None = None
    """Be a gateway to the cluster whose head node is at this host:port."""
    store: SecretStr | None = None
    """The cluster's postgresql:// URL. Prefer the variable: other users can see a flag."""
    api_key: Key | None = None
    """The key to everything. Prefer the variable: other users can see a flag."""
    read_key: Key | None = None
    """A key to queries only, fit for a browser."""
    token_secret: TokenSecret | None = None
    """What tokens are signed with. Prefer the variable: other users can see a flag."""
    no_auth: bool = False
    """Serve without a key on an address other than loopback."""
    cors_origin: Origins = Field(default_factory=list)
    """An origin whose pages may call, or *. May be repeated."""
    allowed_host: HostNames = Field(default_factory=list)
    """A Host name to answer to, beside localhost and addresses. May be repeated."""
    log_format: Literal["text", "json"] = "text"
    """text, or json for one object a line."""
    access_log: bool = False
    """Log every request."""
    stall_seconds: PositiveInt = 30
    """How long to wait for a peer that has all but stopped sending or reading."""
    max_query_seconds: Seconds = 30
    """The limit on how long a request made with the read key may work."""
    max_token_seconds: Seconds = 0.25
    """The limit on how long a request made with a token may work."""
    max_body_bytes: PositiveInt = 256 * 2**20
    """The limit on one request's body."""
    max_buffered_bytes: PositiveInt | None = None
    """The limit on all bodies under way; by default, four of the largest."""

    def model_post_init(self, _context: Any) -> None:
        """Refuse settings that contradict each other."""
        if self.read_key and self.api_key in (None, self.read_key):
            raise InvalidInputError.at("read_key", "needs a different HITGRID_API_KEY beside it")
        if self.token_secret and not self.api_key:
            raise InvalidInputError.at("token_secret", "needs HITGRID_API_KEY beside it")
        if self.token_secret and self.token_secret == self.read_key:
            raise InvalidInputError.at("token_secret", "must differ from HITGRID_READ_KEY")
        if self.no_auth and self.api_key:
            raise InvalidInputError.at("no_auth", "contradicts HITGRID_API_KEY; drop one of them")
        if self.max_buffered_bytes and self.max_buffered_bytes < self.max_body_bytes:
            raise InvalidInputError.at("max_buffered_bytes", "must be at least max_body_bytes")
        if self.ray and not self.store:
            raise InvalidInputError.at("ray", "needs --store, since nodes cannot share a folder")
        if self.store and not self.ray:
            raise InvalidInputError.at("store", "needs --ray; one process uses --data-dir")


class Stored(_Environment):
    """Where a server's worlds are."""

    data_dir: Path = Settings.model_fields["data_dir"].default
    store: SecretStr | None = None


class Signing(_Environment):
    """What a server's tokens are signed with."""

    token_secret: TokenSecret | None = None


class NodeSettings(_Environment):
    """How to be part of a cluster."""

    ray: Address = "127.0.0.1:6379"
    """The head node's host:port, on a private network."""
    head: bool = False
    """Be the head node, and listen there."""
    hosts: NonNegativeInt | None = None
    """How many processes hold worlds here; by default, one a core."""


Loaded = TypeVar("Loaded", bound=BaseSettings)
Bounds = TypeVar("Bounds")
Command = TypeVar("Command", bound=Callable[..., None])


def load(settings: type[Loaded], **flags: Any) -> Loaded:
    """Read the environment, under those of the flags that were given and are its own."""
    given = {name: flags[name] for name in settings.model_fields if flags.get(name) is not None}
    try:
        return settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error", fault["msg"])
        name, message = cause.errors[0] if not fault["loc"] else (fault["loc"][0], str(cause))
        raise _wrong(str(name), message, flags) from None


def load_limits(bounds: type[Bounds], **flags: Any) -> Bounds:
    """A dataclass of limits, read as settings are."""
    values = dict(load(_model(bounds), **flags))
    try:
        return bounds(**values)
    except InvalidInputError as error:
        raise _wrong(*error.errors[0], flags) from None


def with_flags(*sources: type) -> Callable[[Command], Command]:
    """Give a command that takes `**flags` one for each field of these settings and limits."""

    def decorate(command: Command) -> Command:
        fields = [field for source in sources for field in _model(source).model_fields.items()]
        command.__signature__ = inspect.Signature([_option(*field) for field in fields])  # type: ignore[attr-defined]
        return command

    return decorate


def _model(source: Any) -> type[BaseSettings]:
    if isinstance(source, type) and issubclass(source, BaseSettings):
        return source
    fields: dict[str, Any] = {
        limit.name: (limit.type, Field(limit.default, gt=0)) for limit in dataclasses.fields(source)
    }
    return create_model(source.__name__, __base__=_Environment, **fields)


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """Flags arrive as text, so that they are checked, and refused, just as variables are."""
    is_switch, is_list = field.annotation is bool, field.default_factory is list
    is_limit = name.startswith("max_")
    option = typer.Option(
        None,
        _flag(name),
        help=field.description,
        metavar="" if is_switch else "N" if is_limit else name.rpartition("_")[2].upper(),
        show_default=False if is_list or not field.default else str(field.default),
        rich_help_panel="Limits" if is_limit else None,
    )
    kind = bool if is_switch else list[str] if is_list else str
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _wrong(name: str, message: str, flags: dict[str, Any]) -> InvalidInputError:
    source = f"HITGRID_{name.upper()}" if flags.get(name) is None else _flag(name)
    return InvalidInputError.at(source, message)
