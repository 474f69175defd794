"""Triangle meshes: their trees, and rays, points and other bodies against them."""
