"""Keeps alive the hulls and meshes whose addresses a world's objects hold."""

import hashlib
from collections.abc import Iterable

import numpy as np

from hitgrid.geometry.models import HullModel, Model
from hitgrid.geometry.vectors import Array

_WRITES_BETWEEN_SWEEPS = 256


class Catalogue:
    """Models by address. Equal hulls are one model."""

    def __init__(self) -> None:
        self.models: dict[int, Model] = {}
        """A sweep replaces this rather than changing it, so history can hold on to it."""
        self.nbytes = 0
        self._hulls: dict[bytes, HullModel] = {}
        self._swept_bytes = self._writes = 0

    def add(self, model: Model) -> None:
        """Hold a model until a sweep finds it unused."""
        self.models[model.address] = model
        self.nbytes += model.nbytes

    def hull(self, points: Array) -> HullModel:
        """The model of the hull of some points."""
        key = hashlib.sha256(points.data).digest()
        if key not in self._hulls:
            self._hulls[key] = HullModel(points)
            self.add(self._hulls[key])
        return self._hulls[key]

    def sweep_soon(self) -> None:
        """Make the next sweep due."""
        self._writes = _WRITES_BETWEEN_SWEEPS

    def count_write(self) -> bool:
        """Whether a sweep is due. One reads every object, so most writes go without."""
        self._writes += 1
        is_due = self._writes > _WRITES_BETWEEN_SWEEPS or self.nbytes > 2 * self._swept_bytes
        return is_due and bool(self.models)

    def sweep(self, in_use: Array, named: Iterable[Model]) -> None:
        """Let go of every model but these."""
        kept = {*np.unique(in_use).tolist(), *(model.address for model in named)}
        self.models = {address: model for address, model in self.models.items() if address in kept}
        self._hulls = {key: hull for key, hull in self._hulls.items() if hull.address in kept}
        self._swept_bytes = self.nbytes = sum(model.nbytes for model in self.models.values())
        self._writes = 0
