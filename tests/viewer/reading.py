"""Reads back what the viewer has handed to viser."""

import html
import re

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from hitgrid.viewer.stage import RADIUS, Stage

AS_IT_IS = Stage(np.zeros(3), RADIUS)


def nodes(window):
    return window.scene._handle_from_node_name.values()


def drawn(window):
    """Every corner, placed as three.js places an instance's."""
    corners = [
        Rotation.from_quat(wxyz, scalar_first=True).apply(node.vertices * scale) + position
        for node in nodes(window)
        if isinstance(node, viser.BatchedMeshHandle)
        for wxyz, scale, position in zip(
            node.batched_wxyzs, node.batched_scales, node.batched_positions, strict=True
        )
    ]
    return np.concatenate(corners or [np.empty((0, 3))])


def lines(window, name):
    return window.scene.get_handle_by_name(f"/{name}").points.reshape(-1, 3)


def text(readout):
    return html.unescape(re.sub("<[^>]*>", " ", readout._html.content)).strip()


def status(viewer):
    return text(viewer._status)


def catch_up(viewer):
    assert all(viewer.refresh() for _ in range(8))
