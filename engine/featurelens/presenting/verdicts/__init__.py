"""What the scores of a run come to: its headline, and the figures of its summary."""
