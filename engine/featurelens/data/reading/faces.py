"""Drawn portraits of nobody: a relief of the face under a soft light, with features painted on it."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.threads import parallel_map

IDENTITIES, PICTURES = 40, 8
HEIGHT, WIDTH = 80, 64
_PIXEL = 2 / WIDTH  # x runs from -1 to 1, and y downwards at the same scale


@dataclass(frozen=True)
class _Looks:
    """What stays the same in all pictures of one identity."""

    width: float
    length: float
    jaw: float
    skin: float
    hair: float
    hairline: float
    parting: float
    long_hair: bool
    eye_gap: float
    eye_size: float
    brow: float
    nose: float
    mouth: float
    lips: float
    beard: bool
    glasses: bool
    shirt: float

    @classmethod
    def random(cls, random: np.random.Generator) -> "_Looks":
        between = random.uniform
        skin, long_hair = between(0.5, 0.95), random.random() < 0.45
        return cls(
            width=between(0.57, 0.7),
            length=between(0.82, 0.92),
            jaw=between(0.08, 0.3),
            skin=skin,
            hair=skin * between(0.12, 0.6),
            hairline=between(-0.6, -0.44),
            parting=between(-0.35, 0.35),
            long_hair=long_hair,
            eye_gap=between(0.24, 0.29),
            eye_size=between(0.9, 1.15),
            brow=between(0.016, 0.032),
            nose=between(0.85, 1.2),
            mouth=between(0.17, 0.23),
            lips=between(0.028, 0.045),
            beard=not long_hair and random.random() < 0.3,
            glasses=random.random() < 0.22,
            shirt=between(0.15, 0.8),
        )


def synthetic_faces() -> tuple[np.ndarray, np.ndarray]:
    """Images × height × width, from 0 to 1, and the identity of each."""
    return np.concatenate(parallel_map(_portraits, range(IDENTITIES))), np.repeat(np.arange(IDENTITIES), PICTURES)


def _portraits(identity: int) -> np.ndarray:
    random = np.random.default_rng(identity)
    looks = _Looks.random(random)
    # Each picture has its own pose, expression and light, from -1 to 1.
    turn, tilt, lift, smile, surprise, side, glow = random.uniform(-1, 1, (7, PICTURES, 1, 1)).astype(np.float32)
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    across, down = (((at - (n - 1) / 2) * _PIXEL).astype(np.float32) for at, n in ((columns, WIDTH), (rows, HEIGHT)))
    x, y = across + 0.05 * tilt * down, down - 0.05 * tilt * across + 0.02 * lift + 0.03

    outline = np.hypot(x / (looks.width * (1 - looks.jaw * np.clip(y, 0, 1) ** 2)), y / looks.length)
    dome = np.sqrt(np.clip(1.15 - outline**2, 0.02, None))
    front = x - 0.06 * turn * dome  # features move with the turn of the head, and its outline does not
    skin = looks.skin * _shading(0.5 * dome + _relief(front, y, looks, smile), side)
    face = _mouth(_eyes(skin, front, y, looks, surprise), front, y, looks, smile)

    hair = looks.hair * (0.85 + 0.3 * side * x + 0.7 * _blob(x - 0.3 * side, y + 0.78, 0.45, 0.16))
    crown = _inside(np.hypot(x / (looks.width + 0.1), (y + 0.26) / (looks.length - 0.12)) - 1, 2)
    image = 0.42 + 0.06 * side * across - 0.05 * down
    if looks.long_hair:
        image = _paint(image, 0.8 * hair, _inside(np.hypot(x / (looks.width + 0.19), (y - 0.15) / 1.1) - 1, 2))
    neck = looks.skin * (0.5 + 0.25 * side * x + 0.7 * np.clip(y - looks.length, 0, 1))
    image = _paint(image, neck, _inside(np.maximum(abs(x) - 0.5 * looks.width, -y)))
    collar = 0.98 + 0.2 * x**2 + 0.24 * _blob(x, 0, 0.28, 1)
    image = _paint(image, looks.shirt * (0.9 + 0.2 * side * x), _inside(collar - y))
    image = _paint(image, 0.72 * looks.skin, _inside(np.hypot((abs(x) - looks.width) / 0.08, (y - 0.05) / 0.15) - 1, 8))
    image = _paint(image, face, _inside(outline - 1, 1.5))
    hairline = looks.hairline + 0.22 * abs(front - looks.parting) + 0.45 * (front / looks.width) ** 6
    image = _paint(image, hair, crown * _inside(y - np.minimum(hairline, 0.6 if looks.long_hair else -0.05), 2))
    return np.clip(image * (1 + 0.07 * glow), 0, 1).astype(np.float32)


def _relief(x: np.ndarray, y: np.ndarray, looks: _Looks, smile: np.ndarray) -> np.ndarray:
    nose = 0.05 * _blob(x, y - 0.08, 0.07, 0.2) + 0.06 * _blob(x, y - 0.21, 0.1 * looks.nose, 0.075)
    cheeks = (0.03 + 0.012 * smile) * _blob(abs(x) - 0.32, y - 0.24, 0.18, 0.16)
    sockets = 0.035 * _blob(abs(x) - looks.eye_gap, y + 0.09, 0.17, 0.11)
    return nose + cheeks - sockets + 0.025 * _blob(x, y - looks.length + 0.15, 0.18, 0.1)


def _shading(depth: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Lambert's law for a lamp in front, above and to one side, and light from all around."""
    down, across = np.gradient(depth, _PIXEL, axis=(1, 2))
    facing = (1 - 0.7 * side * across + 0.35 * down) / np.sqrt((1 + across**2 + down**2) * (1.12 + 0.49 * side**2))
    return 0.42 + 0.6 * np.clip(facing, 0, None)


def _eyes(face: np.ndarray, x: np.ndarray, y: np.ndarray, looks: _Looks, surprise: np.ndarray) -> np.ndarray:
    out, up = (abs(x) - looks.eye_gap) / looks.eye_size, -(y + 0.07) / looks.eye_size
    lid = (0.052 + 0.01 * surprise) * (1 - (out / 0.115) ** 2)
    eye = _paint(0.55 + 0.35 * looks.skin, 0.12, _inside(np.hypot(out, up - 0.008) - 0.052))
    face = _paint(face, eye, _inside(np.maximum(up - lid, -0.75 * lid - up)))
    face = _paint(face, 0.1, 0.75 * _blob(0, up - lid, 1, 0.018) * _inside(abs(out) - 0.115))
    arch = 0.16 + 0.025 * surprise - 1.8 * (out - 0.02) ** 2
    face = _paint(face, 0.8 * looks.hair, 0.85 * _blob(0, up - arch, 1, looks.brow) * _inside(abs(out) - 0.135, 2))
    if looks.glasses:
        rim = np.hypot(out, 1.2 * up) - 0.19
        face = _paint(face, 0.12, 0.7 * np.maximum(_blob(rim, 0, 0.02, 1), _blob(0, up - 0.04, 1, 0.018) * (rim > 0)))
    return face


def _mouth(face: np.ndarray, x: np.ndarray, y: np.ndarray, looks: _Looks, smile: np.ndarray) -> np.ndarray:
    face = face * (1 - 0.35 * _blob(abs(x) - 0.06 * looks.nose, y - 0.27, 0.04, 0.022))
    if looks.beard:
        face = _paint(face, looks.hair, 0.6 * _inside(0.55 - 1.1 * x**2 - 0.25 * _blob(x, 0, 0.26, 1) - y, 7))
    along = x / (looks.mouth * (1.08 + 0.12 * smile))
    middle = np.clip(1 - along**2, -1, None)
    below = y - 0.47 - (0.035 + 0.03 * smile) * (middle - 0.5)
    gap = 0.06 * np.clip(smile, 0, None) * middle
    lips = _inside(np.maximum(-below - 0.8 * looks.lips * middle, below - gap - 1.3 * looks.lips * middle))
    face = _paint(face, 0.58 * looks.skin, 0.85 * lips)
    face = _paint(face, 0.15, 0.65 * _blob(0, below, 1, 0.016) * _inside(abs(along) - 1, 6))
    return _paint(face, 0.92, np.clip(30 * gap, 0, 1) * _inside(np.maximum(0.005 - below, below - gap)))


def _blob(x: np.ndarray | float, y: np.ndarray | float, width: float, height: float) -> np.ndarray:
    return np.exp(-np.minimum((x / width) ** 2 + (y / height) ** 2, 30))


def _inside(distance: np.ndarray, softness: float = 1) -> np.ndarray:
    """1 where the distance from an edge is negative, fading to 0 over `softness` pixels."""
    return np.clip(0.5 - distance / (softness * _PIXEL), 0, 1)


def _paint(under: np.ndarray | float, over: np.ndarray | float, cover: np.ndarray) -> np.ndarray:
    return under + (over - under) * cover
