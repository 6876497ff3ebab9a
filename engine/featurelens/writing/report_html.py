"""The report as one self-contained web page."""

import base64

import jinja2

from featurelens.writing.report import Report
from featurelens_resources import RESOURCES

TEMPLATE = RESOURCES / "report.html"


def as_html(report: Report) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(report._asdict())
