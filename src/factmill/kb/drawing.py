"""Laying out a small graph of labelled boxes, the same way every time."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components, shortest_path

HEIGHT = 24
_EDGE = 85.0
_GAP = 14.0
_STRETCH = 1.5
"""Boxes are wider than high, so the layout is too."""
_ROUNDS = 150

Array = NDArray[np.float64]


class TermBox(NamedTuple):
    x: float
    """Of its centre."""
    y: float
    width: float


def lay_out(
    widths: Mapping[str, float], edges: Sequence[tuple[str, str]]
) -> tuple[dict[str, TermBox], float, float]:
    """Each node's box, and the picture's width and height. Connected parts are set in rows, largest first."""
    nodes, sizes = list(widths), np.array(list(widths.values()))
    number = {node: n for n, node in enumerate(nodes)}
    adjacent = np.zeros((len(nodes), len(nodes)))
    for source, target in edges:
        adjacent[number[source], number[target]] = 1
    hops = shortest_path(adjacent, directed=False, unweighted=True)
    count, part_of = connected_components(adjacent, directed=False)
    parts = sorted((np.flatnonzero(part_of == part) for part in range(count)), key=len, reverse=True)
    boxes: dict[str, TermBox] = {}
    left = top = bottom = right = _GAP
    for part in parts:
        points = _separated(_by_stress(hops[np.ix_(part, part)]), sizes[part])
        points -= [(points[:, 0] - sizes[part] / 2).min(), points[:, 1].min() - HEIGHT / 2]
        wide, high = (points[:, 0] + sizes[part] / 2).max(), points[:, 1].max() + HEIGHT / 2
        if left > _GAP and left + wide > max(right, 1000):
            left, top = _GAP, bottom + _GAP
        boxes |= {
            nodes[n]: TermBox(left + x, top + y, sizes[n]) for n, (x, y) in zip(part, points, strict=True)
        }
        left += wide + 2 * _GAP
        right, bottom = max(right, left - _GAP), max(bottom, top + high + _GAP)
    return boxes, right, bottom


def _by_stress(hops: Array) -> Array:
    """Stress majorisation: move the points until their distances are like those in the graph."""
    turns = np.arange(len(hops))
    points: Array = np.sqrt(turns + 1)[:, None] * np.stack([np.cos(turns * 2.4), np.sin(turns * 2.4)], axis=1)
    if len(hops) == 1:
        return points
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(_ROUNDS):
        apart = points[:, None] - points[None]
        pull = weights * hops / np.maximum(np.linalg.norm(apart, axis=2), 1e-9)
        points = inverse @ (pull[:, :, None] * apart).sum(axis=1)
    points *= [_EDGE * _STRETCH, _EDGE]
    return points


def _separated(points: Array, widths: Array) -> Array:
    """From the top down, lower each box until it covers none that is already placed."""
    placed: list[int] = []
    for node in np.argsort(points[:, 1], kind="stable"):
        for other in sorted(placed, key=lambda n: points[n, 1]):
            across, down = np.abs(points[node] - points[other])
            if across < (widths[node] + widths[other] + _GAP) / 2 and down < HEIGHT + _GAP / 2:
                points[node, 1] = points[other, 1] + HEIGHT + _GAP / 2
        placed.append(int(node))
    return points


def arrow(source: TermBox, target: TermBox) -> str:
    """An SVG path from the rim of one box to the rim of another."""
    across, down = target.x - source.x, target.y - source.y

    def rim(box: TermBox, sign: int) -> str:
        share = min(
            (box.width / 2 + 2) / abs(across) if across else math.inf,
            (HEIGHT / 2 + 2) / abs(down) if down else math.inf,
        )
        return f"{box.x + sign * share * across:.0f} {box.y + sign * share * down:.0f}"

    return f"M{rim(source, 1)}L{rim(target, -1)}"
