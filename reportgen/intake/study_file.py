"""YAML to a validated model. Scalars stay text until the model asks for a number, and errors have lines."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reportgen.contracts.forms import Location
from reportgen.contracts.limits import MAX_STUDY_BYTES, MAX_STUDY_DEPTH, MAX_STUDY_VALUES
from reportgen.contracts.study import Study
from reportgen.errors import StudyError
from reportgen.intake.files import decode, read_bytes
from reportgen.intake.wording import all_together, did_you_mean, shown

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_EXPECTED = {
    "float_parsing": "a number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "string_type": "a single value (put it in quotes if it holds punctuation)",
    "list_type": "a list, such as [a, b]",
    "tuple_type": "a list, such as [0, 100]",
    "dict_type": "a map, such as {name: value}",
    "model_type": "a map of keys to values",
    "model_attributes_type": "a map of keys to values",
}


def load_study(source: str | PathLike[str] | Mapping[str, Any] | Study) -> Study:
    """A study from its file, or from a dict whose paths are relative to the working folder."""
    return source if isinstance(source, Study) else load_model(source, Study)


def load_model[Model: BaseModel](
    source: str | PathLike[str] | Mapping[str, Any], model: type[Model]
) -> Model:
    """`model` from a YAML file or a dict. Its validators find the file's folder in `context["folder"]`."""
    if isinstance(source, Mapping):
        document, folder = _Document(f"the {model.__name__.lower()}"), Path.cwd()
        content: Any = dict(source)
    else:
        path = Path(source)
        document, folder = _Document(path.name), path.absolute().parent
        content = document.read(path)
    try:
        loaded = model.model_validate(content, context={"folder": folder})
    except ValidationError as invalid:
        for error in invalid.errors(include_url=False)[:200]:
            document.complain(*_explain(error, model))
        raise document.error() from None
    if document.problems:
        raise document.error()
    return loaded


class _Document:
    """One YAML file's values, the line of each, and what is wrong with them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[Location, int] = {}
        self.problems: list[tuple[int, str]] = []
        self.n_values = 0

    def error(self) -> StudyError:
        problems = sorted(dict.fromkeys(self.problems), key=lambda problem: problem[0])
        worded = [f"line {line}, {text}" if line else text for line, text in problems]
        return StudyError(all_together(self.name, worded))

    def complain(self, at: Location, why: str) -> None:
        found: Location = ()
        for step in at:
            # Pydantic adds steps that the file lacks, such as a union's tag.
            if (*found, step) in self.lines:
                found = (*found, step)
        steps = [str(step)[:60] for step in at if isinstance(step, str)]
        self.problems.append((self.lines.get(found, 0), f"{'.'.join(steps) or 'the top level'}: {why}"))

    def read(self, path: Path) -> Any:
        decoded = decode(read_bytes(path, MAX_STUDY_BYTES, StudyError))
        if decoded is None:
            raise StudyError(f"{self.name} is not text. Save it as UTF-8.")
        # A no-break space, pasted from a document, looks like the space that YAML needs.
        text = decoded[0].replace("\N{NO-BREAK SPACE}", " ")
        try:
            self._require_bounded(text)
            root = yaml.compose(text, Loader=_Loader)
        except yaml.YAMLError as fault:
            raise StudyError(self._syntax_message(fault, text)) from None
        if not isinstance(root, yaml.MappingNode):
            raise StudyError(f"{self.name}, line 1: expected YAML keys and values, one `key: value` a line.")
        self.lines[()] = root.start_mark.line + 1
        return self._value(root, ())

    def _require_bounded(self, text: str) -> None:
        """Composing recurses, so the nesting is measured first."""
        depth = 0
        for n_events, event in enumerate(yaml.parse(text, Loader=_Loader)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            line = event.start_mark.line + 1 if event.start_mark else 1
            self._require_within_limits(depth, n_events // 2, line)

    def _require_within_limits(self, depth: int, n_values: int, line: int) -> None:
        if depth > MAX_STUDY_DEPTH:
            raise StudyError(f"{self.name}, line {line}: nested past the limit of {MAX_STUDY_DEPTH} levels.")
        if n_values > MAX_STUDY_VALUES:
            limit = f"the limit of {MAX_STUDY_VALUES:,} values"
            raise StudyError(f"{self.name}, line {line}: past {limit}, counting each use of an alias.")

    def _syntax_message(self, fault: yaml.YAMLError, text: str) -> str:
        mark = getattr(fault, "problem_mark", None)
        line = mark.line if mark else text.encode()[: getattr(fault, "position", 0)].count(b"\n")
        problem = getattr(fault, "problem", None) or getattr(fault, "reason", "unreadable text")
        if (opened := getattr(fault, "context_mark", None)) and opened.line != line:
            problem += f", in what starts on line {opened.line + 1}"
        has_tab = "\t" in "".join(text.split("\n")[line : line + 1])
        remedy = (
            "Indent with spaces, not tabs."
            if has_tab
            else "Check the indentation and brackets, and put quotes around a value that holds : # or ,"
        )
        return f"{self.name}, line {line + 1}: this is not valid YAML ({problem}). {remedy}"

    def _value(self, node: yaml.Node, at: Location) -> Any:
        self.n_values += 1
        self._require_within_limits(len(at), self.n_values, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, at)
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                # A list's items can be found by their text too, as short forms turn lists into maps.
                steps = [index, item.value] if isinstance(item, yaml.ScalarNode) else [index]
                self.lines.update({(*at, step): item.start_mark.line + 1 for step in steps})
            return [self._value(item, (*at, index)) for index, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") and node.value in ("", "~", "null") else node.value

    def _mapping(self, node: yaml.MappingNode, at: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                self.problems.append((line, "a key must be a name. Put quotes around text that has braces."))
            elif key.tag.endswith(":merge"):
                parents = self._value(value, (*at, "<<"))
                for parent in parents if isinstance(parents, list) else [parents]:
                    if isinstance(parent, dict):
                        merged = parent | merged
                    else:
                        self.problems.append((line, "`<<` takes a map, or a list of maps."))
            elif key.value in own:
                first = self.lines[*at, key.value]
                why = f"the key {shown(key.value)} is repeated (first on line {first}). Keep one."
                self.problems.append((line, why))
            else:
                self.lines[*at, key.value] = line
                own[key.value] = self._value(value, (*at, key.value))
        return merged | own


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]


def _follow(model: type[BaseModel], steps: Location) -> tuple[Location, type[BaseModel]]:
    """The steps without pydantic's union tags, and the innermost model that they reach."""
    models, kept = [model], []
    for step in steps:
        tagged = [
            m for m in models if any(get_args(f.annotation) == (step,) for f in m.model_fields.values())
        ]
        if len(models) > 1 and tagged:
            models = tagged
        elif not (isinstance(step, str) and (step == "float" or "[" in step)):
            kept.append(step)
            field = models[0].model_fields.get(str(step))
            models = (field and _models_in(field.annotation)) or models
    return tuple(kept), models[0]


def _explain(error: ErrorDetails, root: type[BaseModel]) -> tuple[Location, str]:
    kind, given, context = error["type"], error["input"], error.get("ctx", {})
    if kind in ("extra_forbidden", "missing"):
        parents, model = _follow(root, error["loc"][:-1])
        key = error["loc"][-1]
        if kind == "missing":
            field = model.model_fields.get(str(key))
            return (*parents, key), f"this is required. {(field and field.description) or ''}".rstrip()
        hint = did_you_mean(str(key), model.model_fields) or f"The keys are {', '.join(model.model_fields)}."
        return (*parents, key), f"unknown key. {hint}".rstrip()

    at, _ = _follow(root, error["loc"])
    if kind in ("conflict", "value_error"):
        return at, error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if kind.startswith("union_tag"):
        key = context["discriminator"].strip("'")
        if kind == "union_tag_not_found" or context["tag"] == "None":
            field = _follow(root, at[:-1])[1].model_fields.get(str(at[-1]))
            return (*at, key), f"this is required. {(field and field.description) or ''}".rstrip()
        at, given, context = (*at, key), context["tag"], {"expected": context["expected_tags"]}
    found = "nothing" if given is None else _brief(given)
    if "expected" in context:
        options = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        hint = did_you_mean(str(given), options) if isinstance(given, str) else ""
        return at, f"found {found}. {hint}Choose from {', '.join(options)}."
    if kind in _EXPECTED:
        alternative = ", or such as `5 years`" if {"horizon", "landmarks"} & set(at) else ""
        return at, f"found {found}, but expected {_EXPECTED[kind]}{alternative}."
    return at, f"found {found}. {error['msg'].replace(' after validation', '').replace('Input', 'It')}."


def _brief(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a map"
    return shown(str(value))
