"""A run in words, figures and tables, the same in the window, on the command line and in exports."""

from featurelens.presenting.summaries.figures import remarks, summary
from featurelens.presenting.summaries.headline import Headline, headline
from featurelens.presenting.summaries.tables import table

__all__ = ["Headline", "headline", "remarks", "summary", "table"]
