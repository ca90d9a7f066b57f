"""Composing a report, and bending its results."""

import re

from bs4 import BeautifulSoup

from reportgen.report.writing import Source


def changed(model, **fields):
    """A copy with other fields. A name such as `study__report__edition` reaches into the parts."""
    for name, value in fields.items():
        first, _, rest = name.partition("__")
        if rest:
            value = changed(
                model[first] if isinstance(model, dict) else getattr(model, first), **{rest: value}
            )
        model = model | {first: value} if isinstance(model, dict) else model.model_copy(update={first: value})
    return model


def composed(results, medium="none", overrides=None):
    return Source("report.html.j2", {"results": results}, overrides).compose(medium)


def words_of(results, section="summary"):
    html = next(one.html for one in composed(results)[0].sections if one.key == section)
    return " ".join(BeautifulSoup(re.sub("</(li|p)>", " ", html), "html.parser").get_text().split())
