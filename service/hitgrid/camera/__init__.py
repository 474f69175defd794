"""From a mouse position to a ray in the world, in plain floats: it runs once a click."""

from hitgrid.camera.ray import PickRay, pick_ray, ray_through
from hitgrid.camera.screen import Screen, screen_about
from hitgrid.camera.window import in_viewport

__all__ = ["PickRay", "Screen", "in_viewport", "pick_ray", "ray_through", "screen_about"]
