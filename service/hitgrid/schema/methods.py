"""The operations as methods, shared by the in-process world and the client."""

from collections.abc import Coroutine
from typing import Any, Generic, Protocol, overload

from hitgrid.schema import operations
from hitgrid.schema.fields import Model
from hitgrid.schema.operations import Operation, Reply


class Call(Protocol[Reply]):  # type: ignore[misc]
    """Takes the request's fields as keywords, each a typed model or plain data."""

    def __call__(self, *in_path: Any, **fields: Any) -> Reply:
        """Carry the operation out."""


class Method(Generic[Reply]):
    """Makes a method of an operation."""

    def __init__(self, operation: Operation[Reply], *positional: str) -> None:
        def method(world: "Methods | AsyncMethods", *values: Any, **fields: Any) -> Any:
            if values:
                if len(values) > len(positional) or fields.keys() & positional[: len(values)]:
                    raise TypeError(f"{operation.name}() takes its other fields as keywords")
                fields.update(zip(positional, values, strict=False))
            return world._perform(operation, operation.request.parse(fields))

        keywords = ", ".join(f"`{name}`" for name in operation.request.model_fields) or "none"
        method.__name__ = method.__qualname__ = operation.name
        method.__doc__ = f"{operation.summary}.\n\nKeywords: {keywords}."
        self._method = method

    @overload
    def __get__(self, world: "Methods | None", owner: type) -> Call[Reply]: ...

    @overload
    def __get__(self, world: "AsyncMethods", owner: type) -> Call[Coroutine[Any, Any, Reply]]: ...

    def __get__(self, world: object, owner: type) -> Any:
        return self._method.__get__(world, owner)


class _Declared:
    """One method for each operation."""

    configure = Method(operations.CONFIGURE)
    info = Method(operations.INFO)
    update = Method(operations.UPDATE)
    objects = Method(operations.OBJECTS)
    poses = Method(operations.POSES)
    domains = Method(operations.DOMAINS)
    tick = Method(operations.TICK)
    collisions = Method(operations.COLLISIONS)
    pick = Method(operations.PICK)
    raycast = Method(operations.RAYCAST)
    nearest = Method(operations.NEAREST)
    select = Method(operations.SELECT)
    overlap = Method(operations.OVERLAP)
    sweep = Method(operations.SWEEP)
    put_mesh = Method(operations.PUT_MESH, "name")
    meshes = Method(operations.MESHES)
    get_mesh = Method(operations.GET_MESH, "name")
    delete_mesh = Method(operations.DELETE_MESH, "name")
    import_file = Method(operations.IMPORT_FILE, "file")


class Methods(_Declared):
    """A world whose methods return their replies."""

    def _perform(self, operation: Operation[Reply], request: Model) -> Reply:
        raise NotImplementedError


class AsyncMethods(_Declared):
    """A world whose methods are awaited."""

    async def _perform(self, operation: Operation[Reply], request: Model) -> Reply:
        raise NotImplementedError
