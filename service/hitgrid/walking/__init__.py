"""The character controller: kernels that move convex bodies as far as they can go."""
