"""The shapes by which points show a second variable."""

import numpy as np

# Each has about the area of the dot of radius 1. The corners go anticlockwise, and y points up.
_TRIANGLE = 1.5 * np.array([[0, 1], [-0.866, -0.5], [0.866, -0.5]])
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
OUTLINES = {
    "dot": np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]),
    "triangle": _TRIANGLE,
    "square": 0.88 * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]),
    "diamond": np.array([[1.08, 0], [0, 1.45], [-1.08, 0], [0, -1.45]]),
    "wedge": -_TRIANGLE,
    "bar": np.array([[1.45, 0.52], [-1.45, 0.52], [-1.45, -0.52], [1.45, -0.52]]),
}
SHAPES = tuple(OUTLINES)


def sides() -> np.ndarray:
    """Shapes × 4 sides × (outward normal with y down, distance from the centre). A triangle repeats a side."""
    table = np.zeros((len(SHAPES), 4, 3), np.float32)
    for shape, name in enumerate(SHAPES[1:], 1):
        corners = OUTLINES[name]
        run, rise = (np.roll(corners, -1, axis=0) - corners).T
        normals = np.column_stack([rise, -run]) / np.hypot(run, rise)[:, None]
        table[shape] = np.resize(np.column_stack([normals * (1, -1), (normals * corners).sum(axis=1)]), (4, 3))
    return table
