"""Keeps alive the hulls and meshes whose addresses a world's objects hold."""

import copy
import hashlib
from collections.abc import Iterable
from itertools import islice

import numpy as np

from hitgrid.arrays import Addresses, Vectors
from hitgrid.geometry.models import RECORD_BYTES, HullModel, MeshModel, ShapeModel

_WRITES_BETWEEN_SWEEPS = 256
_MODELS_A_WRITE = 16  # that sweeps may read, on average
_UNUSED_SHARE = 1 / 16  # of the bytes, which a large catalogue may hold until its next sweep


class Catalogue:
    """Models by address. Equal hulls are one model."""

    def __init__(self) -> None:
        self.models: dict[int, ShapeModel] = {}
        """A sweep replaces this rather than changing it, so history can hold on to it."""
        self.nbytes = 0
        self.originals: dict[MeshModel, int] = {}
        """Those of its meshes, with their sizes. It too only grows, or is replaced."""
        self.pooled_bytes = 0
        """The part of `nbytes` that they stand for, which other worlds may hold as well."""
        self._hulls: dict[bytes, HullModel] = {}
        self._swept_bytes = self._unused_bytes = self._writes = 0

    def add(self, model: ShapeModel) -> None:
        """Hold a model until a sweep finds it unused."""
        self.models[model.address] = model
        self.nbytes += model.nbytes
        if isinstance(model, MeshModel):
            self.originals[model.original] = nbytes = model.original.nbytes
            self.pooled_bytes += nbytes - RECORD_BYTES

    def hull(self, points: Vectors) -> HullModel:
        """The model of the hull of some points."""
        key = hashlib.sha256(points.data).digest()
        if key not in self._hulls:
            self.add(model := HullModel(points))
            self._hulls[key] = model
        return self._hulls[key]

    def keep_first(self, count: int) -> None:
        """Let go of the models that were added since there were so many."""
        if len(self.models) > count:
            self._keep(set(islice(self.models, count)))

    def note_unused(self, model: ShapeModel) -> None:
        """Bring the next sweep nearer, by the memory that it would free."""
        self._unused_bytes += model.nbytes

    def count_write(self) -> bool:
        """Whether a sweep is due. One reads every object and model, so most writes go without."""
        self._writes += 1
        count = len(self.models)
        spared = _UNUSED_SHARE * self.nbytes if count > _WRITES_BETWEEN_SWEEPS else 0
        return bool(count) and (
            self._writes > max(_WRITES_BETWEEN_SWEEPS, count // _MODELS_A_WRITE)
            or self._unused_bytes > spared
            or self.nbytes > 2 * self._swept_bytes
        )

    def sweep(self, in_use: Addresses, named: Iterable[ShapeModel]) -> None:
        """Let go of every model but these."""
        self._keep({*np.unique(in_use).tolist(), *(model.address for model in named)})
        self._swept_bytes, self._unused_bytes, self._writes = self.nbytes, 0, 0

    def _keep(self, kept: set[int]) -> None:
        models = {address: model for address, model in self.models.items() if address in kept}
        self._hulls = {key: hull for key, hull in self._hulls.items() if hull.address in kept}
        self.nbytes = sum(model.nbytes for model in models.values())
        meshes = [model for model in models.values() if isinstance(model, MeshModel)]
        self.originals = originals = {mesh.original: mesh.original.nbytes for mesh in meshes}
        self.pooled_bytes = sum(originals[mesh.original] - RECORD_BYTES for mesh in meshes)
        self.models = models

    def in_use(self, addresses: Addresses, named: Iterable[ShapeModel]) -> "Catalogue":
        """What a sweep would leave."""
        swept = copy.copy(self)
        swept.sweep(addresses, named)
        return swept
