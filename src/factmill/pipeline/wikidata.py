"""The earlier name of `observations.survey`."""

from factmill.pipeline.observations import survey as prepare

__all__ = ["prepare"]
