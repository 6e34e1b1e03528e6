"""The facts among the things of one passage, as read or as known, in a form that is quick to ask."""

from typing import Any

import numpy as np

FAINT = 0.1
"""A reading with less chance than this is no evidence for other properties."""


class PassageGraph:
    """Facts between numbered things, each with its chance. Every answer has a column for each property."""

    def __init__(
        self, size: int, width: int, subjects: Any, objects: Any, properties: Any, chances: Any
    ) -> None:
        self.joins = np.zeros((size, size), np.float32)
        """The chance of the likeliest fact from one thing to another."""
        np.maximum.at(self.joins, (subjects, objects), chances)
        self.of_subject, self.of_object, self.leaving, self.arriving = np.zeros((4, size, width), np.float32)
        np.maximum.at(self.of_subject, (subjects, properties), chances)
        np.maximum.at(self.of_object, (objects, properties), chances)
        clear = chances >= FAINT
        self._subjects, self._objects, properties, chances = (
            a[clear] for a in (subjects, objects, properties, chances)
        )
        self._properties = properties
        np.add.at(self.leaving, (self._subjects, properties), chances)
        np.add.at(self.arriving, (self._objects, properties), chances)
        self._edges = np.zeros((len(chances), width), np.float32)
        self._edges[np.arange(len(chances)), properties] = chances

    def between(self, subjects: Any, objects: Any) -> Any:
        return ((subjects[:, None] == self._subjects) & (objects[:, None] == self._objects)) @ self._edges

    def joins_from(self, subjects: Any, without: Any) -> Any:
        """Like `joins[subjects]`, but leaving out one property for each."""
        rows, edges = np.nonzero(
            (subjects[:, None] == self._subjects) & (without[:, None] != self._properties)
        )
        found = np.zeros((len(subjects), len(self.joins)), np.float32)
        found[rows, self._objects[edges]] = 1
        return found

    def first_steps(self, subjects: Any, then: Any) -> Any:
        """The facts from each subject to a third thing, which `then` weighs."""
        return ((subjects[:, None] == self._subjects) * then[:, self._objects]) @ self._edges

    def last_steps(self, before: Any, objects: Any) -> Any:
        return ((objects[:, None] == self._objects) * before[:, self._subjects]) @ self._edges
