"""Numbers too far from the others to be believed. Sizes and distances are in powers of ten."""

from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, bests, sums
from factmill.fusion.voting.contested import Contested

_ONE_DIGIT = 0.9
_HUNDREDFOLD = 2.0
_WITHOUT_MAJORITY = 3.0
"""Where the votes split evenly, it takes this much to say that one side is wild."""
_MARGIN = 1.0
_OUTLANDISH = 4.0


class Wild(NamedTuple):
    """Masks of values."""

    suspect: Array
    """A digit longer or shorter than most. Functions such as Average and Maximum are not shown it."""
    barred: Array
    """Also unlike the property's other numbers. It loses, whoever states it."""


def find_wild(contested: Contested, sizes: Array, backing: Array) -> Wild:
    """`sizes` has the low, median and high size of each predicate's numbers; low and high may be NaN."""
    item, size = contested.value_item, contested.size
    low, high = contested.middle[:, item]
    if not (np.fmax(size - low, high - size) >= _ONE_DIGIT).any():
        return Wild(*np.zeros((2, len(item)), bool))
    smallest, typical, largest = sizes[contested.predicate[item]].T
    usual = (size >= smallest - _MARGIN) & (size <= largest + _MARGIN)
    strongest = bests(item, backing)[item]
    anchor = np.where(usual[strongest], size[strongest], typical)
    centre = np.where(np.abs(low - anchor) <= np.abs(high - anchor), low, high)
    distance = np.nan_to_num(np.abs(size - centre))
    undecided = (size >= low) & (size <= high) & (distance < _WITHOUT_MAJORITY) & (usual | np.isnan(largest))
    distance[undecided | (centre > largest + _OUTLANDISH)] = 0
    has_sane = sums(item, size <= largest + _OUTLANDISH, len(contested.item)) > 0
    outlandish = (size > largest + _OUTLANDISH) & has_sane[item]
    return Wild(outlandish | (distance >= _ONE_DIGIT), outlandish | ((distance >= _HUNDREDFOLD) & ~usual))
