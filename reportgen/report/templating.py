"""The templates, and a sponsor's overrides of them."""

import inspect
import re
import traceback
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateNotFound,
    nodes,
    pass_context,
)
from jinja2.ext import Extension
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from reportgen.contracts import durations
from reportgen.contracts.base import Estimate
from reportgen.contracts.forms import DAYS_IN
from reportgen.errors import StudyError
from reportgen.report import markup, numbers, selection, text
from reportgen.report.columns import slices
from reportgen.report.document import title_block
from reportgen.resources import shipped_folder

STYLESHEET = "custom.css"
_DIALECT = zlib.crc32(Path(__file__).read_bytes())  # compiled templates hold only under the same settings
_TITLED = ("section", "table", "figure")
_FILTERS = {
    name: function
    for module in (markup, numbers, selection, text)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}
"""Each public function of these modules is a filter."""
_FUNCTIONS: tuple[Any, ...] = (
    *(Estimate, numbers.Scale, numbers.compound, numbers.decimals_for, numbers.outcome_scale),
    *(numbers.quartile_scale, durations.converted, durations.natural_unit, slices, zip, product),
)


class _Sandbox(ImmutableSandboxedEnvironment):
    """Templates may read the results, but not call their methods, some of which lead to files."""

    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        return not (isinstance(obj, BaseModel) and callable(value)) and super().is_safe_attribute(
            obj, attr, value
        )


class _WordsStayApart(Extension):
    """`trim_blocks` drops the newline after every tag. After words, that would join them to the next line's."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"(?m)(?<=[^\s>])(?<!%\})(\{% end(?:if|block) %\})(?=\r?$)", r" \1", source)


@pass_context
def _through(context: Context, values: Iterable[Any], function: Callable[..., Any], *more: Any) -> list[Any]:
    """Like `map`, but through a macro or a scale."""
    return [context.environment.call(context, function, value, *more) for value in values]  # type: ignore[attr-defined]


class Templates:
    """The built-in templates, behind those of `overrides`: a folder, or a single stylesheet."""

    def __init__(self, overrides: Path | None = None) -> None:
        self._overrides = overrides
        self._built_in = built_in = FileSystemLoader(shipped_folder("templates"))
        loaders: list[BaseLoader] = [PrefixLoader({"reportgen": built_in}), built_in]
        if overrides and overrides.is_dir():
            loaders.insert(1, FileSystemLoader(overrides, encoding="utf-8-sig"))
        self._environment = _Sandbox(
            loader=ChoiceLoader(loaders),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.do", _WordsStayApart],
            auto_reload=False,
            # Compiling the templates takes ten times as long as running them.
            bytecode_cache=FileSystemBytecodeCache(pattern=f"reportgen-{_DIALECT:x}-%s.cache"),
        )
        self._environment.filters.update(_FILTERS, through=_through)
        self._environment.globals.update({function.__name__: function for function in _FUNCTIONS})
        self._environment.globals.update(DAYS_IN=DAYS_IN, NE=numbers.NE, DASH=numbers.NOT_APPLICABLE)
        self._environment.globals["stylesheet"] = self.stylesheet

    def check(self) -> None:
        """Refuses overrides that are absent, would be ignored, or do not parse."""
        if (path := self._overrides) is None:
            return
        if not path.is_dir() and not (path.is_file() and path.suffix.lower() == ".css"):
            raise StudyError(f"report.templates: {path} is neither a folder nor a .css file.")
        theirs = [name for name in self._built_in.list_templates() if (path / name).is_file()]
        if path.is_dir() and not theirs:
            raise StudyError(
                f"report.templates: {path} holds none of {STYLESHEET}, report.html.j2, "
                "or another file that is named as a built-in template is."
            )
        with self._blaming_overrides():
            self.stylesheet(STYLESHEET)
            for name in theirs:
                if name.endswith(".j2"):
                    self._environment.get_template(name)
                    self._check_block_names(name)

    def load(self) -> None:
        """Compiles the built-in templates, unless the cache on disk has them."""
        for name in self._built_in.list_templates():
            if name.endswith(".j2"):
                self._environment.get_template(name)

    def render(self, name: str, context: Mapping[str, object]) -> str:
        with self._blaming_overrides():
            return self._environment.get_template(name).render(context)

    def _check_block_names(self, name: str) -> None:
        """Jinja ignores a block that the parent lacks, so a misspelt name would silently change nothing."""
        tree = self._environment.parse(self._source(name))
        if (parent := tree.find(nodes.Extends)) is None:
            return
        calls = {getattr(call.node, "name", None) for call in tree.find_all(nodes.Call)}
        if (
            getattr(parent.template, "value", "").endswith("page.html.j2")
            and name == "report.html.j2"
            and "section" not in calls
        ):
            raise StudyError(
                f"report.templates: {name} extends page.html.j2 but declares no section, so the report would be empty. "
                'Open it with {% extends "reportgen/report.html.j2" %}, and keep only the blocks that you changed.'
            )
        known = self.block_names() if name == "report.html.j2" else self._blocks_of(f"reportgen/{name}")
        known |= self._blocks_of("page.html.j2")
        for node in tree.body:
            if isinstance(node, nodes.Block) and node.name not in known:
                nearest = get_close_matches(node.name, sorted(known), n=3, cutoff=0)
                raise StudyError(
                    f"report.templates: {name}, line {node.lineno}: there is no block named "
                    f"'{node.name}'. The nearest are {', '.join(nearest) or 'none'}."
                )

    def block_names(self) -> set[str]:
        """What report.html.j2 can override: the page's parts, each section and sentence, and each title."""
        files = [name for name in self._built_in.list_templates() if name.startswith("sections/")]
        names = {Path(name).name.split(".")[0] for name in files}
        for name in ("page.html.j2", "report.html.j2", *files):
            names |= self._blocks_of(f"reportgen/{name}")
            for call in self._environment.parse(self._source(f"reportgen/{name}")).find_all(nodes.Call):
                if getattr(call.node, "name", None) in _TITLED and isinstance(call.args[0], nodes.Const):
                    names.add(title_block(call.args[0].value))
        return names

    def _blocks_of(self, name: str) -> set[str]:
        return set(self._environment.get_template(name).blocks)

    def _source(self, name: str) -> str:
        assert self._environment.loader
        return self._environment.loader.get_source(self._environment, name)[0]

    def stylesheet(self, name: str) -> str:
        """As it is written: CSS is not run through Jinja, for which `{#` opens a comment."""
        if name == STYLESHEET and self._overrides and self._overrides.is_file():
            return self._overrides.read_text(encoding="utf-8-sig")
        return self._source(name)

    @contextmanager
    def _blaming_overrides(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._overrides is None or isinstance(error, StudyError):
                raise
            # Jinja rewrites tracebacks to hold the templates' own files and lines.
            frames = traceback.extract_tb(error.__traceback__)
            folder = self._overrides.resolve()
            theirs = [frame for frame in frames if Path(frame.filename).resolve().is_relative_to(folder)]
            place = (
                f"{Path(theirs[-1].filename).resolve().relative_to(folder).as_posix()}, line {theirs[-1].lineno}"
                if theirs
                else self._overrides
            )
            problem = str(error)
            if isinstance(error, TemplateNotFound):
                problem = f"there is no template named '{error.name}'"
            elif isinstance(error, RecursionError):
                problem = "a template extends itself; a built-in one is named like 'reportgen/report.html.j2'"
            elif isinstance(error, UnicodeDecodeError):
                problem = "templates and stylesheets must be saved as UTF-8"
            raise StudyError(f"report.templates: {place}: {problem}") from error
