"""What a template declares as it runs: sections, tables and figures. Their words are all the template's."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from reportgen.report.numbers import NE
from reportgen.report.text import as_text

if TYPE_CHECKING:
    from reportgen.report.style import Drawing

TALLEST = 560.0
"""In points: the part of a figure that fits on a page together with a caption and notes."""

type RowStyle = Literal["", "group", "indent", "strong"]


@dataclass
class Row:
    cells: Sequence[str]
    style: RowStyle = ""
    """A `group` row has one cell, which spans the table."""


@dataclass
class Exhibit:
    key: str
    """Unique among the document's tables, or its figures, and fit for a URL and a file's name."""
    title: str
    population: str
    """Whom it describes, and in what units."""
    number: str = field(default="", kw_only=True)
    footnotes: list[str] = field(default_factory=list, kw_only=True)


@dataclass
class Table(Exhibit):
    columns: Sequence[str]
    rows: list[Row]
    text_columns: int = 1
    """How many columns, from the left, hold words. The others hold numbers."""

    @property
    def has_gaps(self) -> bool:
        """Whether any number is not estimable."""
        cells = (cell for row in self.rows for cell in row.cells[self.text_columns :])
        return any(word.strip("(),") == NE for cell in cells for word in cell.split())


@dataclass
class Figure(Exhibit):
    description: str
    """The text alternative: what a reader who cannot see the figure should learn from it."""
    plot: str
    """The module of `plots` that draws it."""
    options: dict[str, Any]
    items: list[Any]

    def draw(self, room: float = TALLEST) -> list[Drawing]:
        from reportgen.report.style import styled

        with styled():
            return list(_plot(self.plot).draw(self.items, room, **self.options))

    @cached_property
    def drawings(self) -> list[str]:
        """SVG. A figure too tall for a page comes in several parts."""
        from reportgen.report.style import as_svg

        return [as_svg(drawing) for drawing in self.draw()]


def _plot(name: str) -> Any:
    return import_module(f"reportgen.report.plots.{name}")


@dataclass
class Section:
    key: str
    title: str
    number: str
    annex: bool
    html: str


@dataclass
class Document:
    """Filled in by one pass through the templates, which numbers everything in the order met."""

    drawn: dict[str, Figure] = field(default_factory=dict)
    """The figures of earlier passes, so that none is drawn twice."""
    title: str = ""
    kicker: str = ""
    """The kind of document, above the title."""
    facts: Sequence[str] = ()
    """Short phrases under the title."""
    status: str | None = None
    paper: str = "letter"
    numbering: str = ""
    sections: list[Section] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    _context: Context | None = None
    _open: list[Any] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)

    def describe(self, **facts: Any) -> None:
        for name, fact in facts.items():
            setattr(self, name, as_text(fact))

    @pass_context
    def section(
        self, context: Context, key: str, title: str, annex: bool = False, folder: str = "sections"
    ) -> None:
        """Renders the section's template. The blocks of the template that calls come before its own.

        So one file can replace any sentence, or the whole section, and `super()` gives what it replaced.
        """
        template = context.environment.get_template(f"{folder}/{key}.html.j2")
        self._context = own = template.new_context(context.get_all())
        own.blocks[key] = [template.root_render_func]
        for name, blocks in context.blocks.items():
            own.blocks[name] = [*blocks, *own.blocks.get(name, [])]
        if (html := self._block(key)).strip():
            number = self._next("annex", "A") if annex else self._next("section", "")
            self.sections.append(Section(key, self._titled(key, title), number, annex, html))

    def table(
        self,
        body: Callable[[], str],
        key: str,
        title: str,
        population: str,
        columns: Sequence[str],
        text_columns: int = 1,
        arm: int | None = None,
    ) -> Table:
        """`body` declares the rows, and what it prints are the notes."""
        title = self._titled(key, title)
        table = Table(_for_arm(key, arm), title, as_text(population), as_text(columns), [], text_columns)
        table.rows += self._fill(table, "table", body)
        self.tables.append(table)
        return table

    def figure(
        self,
        body: Callable[[], str],
        key: str,
        title: str,
        population: str,
        description: str,
        plot: str,
        arm: int | None = None,
        **options: Any,
    ) -> Figure:
        """`body` declares the items, and what it prints are the notes. `options` go to the plot."""
        title = self._titled(key, title)
        figure = Figure(
            _for_arm(key, arm), title, as_text(population), as_text(description), plot, as_text(options), []
        )
        figure.items += [
            _plot(plot).Item(*values, **keys) for values, keys in self._fill(figure, "figure", body)
        ]
        if self.drawn.get(figure.key) != figure:
            self.drawn[figure.key] = figure
        self.figures.append(self.drawn[figure.key])
        return self.figures[-1]

    def row(self, *cells: Any, style: RowStyle = "") -> str:
        """A list, or the result of `map`, stands for its members."""
        self._open.append(Row([as_text(cell) for cell in _flattened(cells)], style))
        return ""

    def item(self, *values: Any, **keys: Any) -> str:
        self._open.append((as_text(values), as_text(keys)))
        return ""

    def note(self, exhibit: Exhibit, text: str) -> None:
        exhibit.footnotes.append(text)

    def _fill(self, exhibit: Exhibit, kind: str, body: Callable[[], str]) -> list[Any]:
        self._open = []
        exhibit.footnotes = list(filter(None, [as_text(Markup(body()))]))
        exhibit.number = self._next(kind, self.numbering)
        return self._open

    def _next(self, kind: str, prefix: str) -> str:
        self._counts[kind] += 1
        return f"{prefix}{self._counts[kind]}"

    def _block(self, name: str) -> Markup:
        assert self._context
        return Markup("".join(self._context.blocks[name][0](self._context)))

    def _titled(self, key: str, title: str) -> str:
        assert self._context
        name = title_block(key)
        return str(as_text(self._block(name) if name in self._context.blocks else title))


def title_block(key: str) -> str:
    """The block in which a sponsor retitles a section, table or figure."""
    return f"{key.replace('-', '_')}_title"


def _for_arm(key: str, arm: int | None) -> str:
    return key if arm is None else f"{key}-arm-{arm}"


def _flattened(cells: Sequence[Any]) -> Iterator[Any]:
    for cell in cells:
        if isinstance(cell, list | tuple | Iterator):
            yield from cell
        else:
            yield cell if isinstance(cell, str) else str(cell)
