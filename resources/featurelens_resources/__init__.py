"""Icons, previews, the style sheet and the report's template."""

from pathlib import Path

RESOURCES = Path(__file__).parent
