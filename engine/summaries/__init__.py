"""A run in words, figures and tables, the same in the window, on the command line and in exports."""

from engine.summaries.figures import remarks, summary
from engine.summaries.headline import Headline, headline
from engine.summaries.tables import table

__all__ = ["Headline", "headline", "remarks", "summary", "table"]
