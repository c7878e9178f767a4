"""The templates of the report and its figures. Whatever is put into one is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from casekit.output.terminal import plain


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("casekit.output", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = plain  # XML allows no control characters
    return templates
