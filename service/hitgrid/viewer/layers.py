"""The controls beside the picture that say what is drawn."""

from typing import NamedTuple, get_args

from viser import GuiApi

from hitgrid.viewer.outlines import VolumeKind


class Layers(NamedTuple):
    """What is shown beside the shapes."""

    edges: bool
    collisions: bool
    contacts: bool
    volumes: VolumeKind
    domains: bool


class LayerControls:
    """A model under review starts with its edges, and any other world with its collisions."""

    def __init__(self, gui: GuiApi, *, review: bool) -> None:
        with gui.add_folder("Show", expand_by_default=not review):
            self._edges = gui.add_checkbox("Edges", initial_value=review)
            self.collisions = gui.add_checkbox("Collisions", initial_value=not review)
            self._contacts = gui.add_checkbox("Contacts", initial_value=False)
            self._domains = gui.add_checkbox("Domains", initial_value=False)
            self._volumes = gui.add_dropdown("Volumes", get_args(VolumeKind))

    @property
    def layers(self) -> Layers:
        """As the controls stand."""
        return Layers(
            self._edges.value,
            self.collisions.value,
            self._contacts.value,
            self._volumes.value,
            self._domains.value,
        )
