"""What a plug-in needs to add a scoring function."""

from factmill.fusion.metrics.scoring import Indicators, ScoringFunction

__all__ = ["Indicators", "ScoringFunction"]
