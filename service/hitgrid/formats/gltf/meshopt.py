"""Buffer views compressed with meshopt.

Decoded here, since the meshoptimizer package has no wheels and hitgrid installs with no compiler.
"""

from hitgrid.formats.gltf.document import Meshopt
from hitgrid.formats.gltf.meshopt_indices import decode_sequence, decode_triangles
from hitgrid.formats.gltf.meshopt_vertices import decode_attributes, unfilter
from hitgrid.formats.scene import refusal


def decompress(data: bytes, layout: Meshopt) -> bytes:
    """The bytes of the view."""
    count, stride = layout.count, layout.byte_stride
    try:
        if layout.mode == "ATTRIBUTES" and stride in range(4, 257, 4):
            return unfilter(decode_attributes(data, count, stride), layout.filter).tobytes()
        if layout.mode != "ATTRIBUTES" and stride in {2, 4}:
            decode = decode_triangles if layout.mode == "TRIANGLES" else decode_sequence
            return decode(data, count).astype(f"<u{stride}").tobytes()
    except (ValueError, IndexError):
        raise refusal("a meshopt stream is damaged, or does not match its buffer view") from None
    raise refusal(f"a meshopt stream of {layout.mode} cannot have the stride {stride}")
