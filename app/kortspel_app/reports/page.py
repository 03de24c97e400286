"""A report as one HTML file that needs nothing else."""

import base64

import jinja2

from kortspel_app.reports.layout import Content, Span


def as_page(content: Content) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("kortspel_app.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"along": _along, "tint": _tint, "base64": _base64}
    return pages.get_template("report.html").render(content=content)


def _along(value: float, axis: Span) -> float:
    """In percent of the axis."""
    start, end = axis
    return round(100 * min(max((value - start) / (end - start), 0), 1), 2)


def _tint(lead: float) -> str:
    """Blue above an equal's share and orange below, which colour-blind readers can tell apart."""
    colour = "47 111 190" if lead > 0 else "226 120 40"
    return f"background: rgb({colour} / {0.6 * abs(lead) ** 0.6:.2f})"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
