"""Drawing is slow, so a test that is not about a figure's looks has blank ones."""

import io

from PIL import Image

from featurelens.writing import drawing, report


def leave_blank(monkeypatch, but=()):
    """Every figure of a report, and every figure of a folder but those named."""
    Image.new("RGB", (4, 4), "white").save(file := io.BytesIO(), "png")

    def some(chart, forms, size=None, real=drawing.render_each):
        return real(chart, forms, size) if chart.name in but else dict.fromkeys(forms, file.getvalue())

    monkeypatch.setattr(drawing, "render_each", some)
    monkeypatch.setattr(report, "render", lambda *_: file.getvalue())
