"""One function a command. Each imports what it needs, so that `--help` loads nothing heavy."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from reportgen.console import Console, standard_output
from reportgen.errors import DataError, NotEstimableError, StudyError

if TYPE_CHECKING:
    from reportgen.contracts.study_data import Reading

Command = Callable[[Namespace, Console], int]


def _reading(arguments: Namespace) -> Reading:
    from reportgen.contracts.study_data import Reading
    from reportgen.intake.study_file import load_model

    return load_model({key: getattr(arguments, key, None) for key in Reading.model_fields}, Reading)


def init(arguments: Namespace, console: Console) -> int:
    from reportgen.intake.draft import draft_study

    path = draft_study(arguments.data, arguments.output, _reading(arguments))
    console.say(f"Wrote {path}. Fill in what it asks for, then try it with `reportgen check`.")
    return 0


def check(arguments: Namespace, console: Console) -> int:
    from reportgen.intake import load_study
    from reportgen.intake.check import check_study

    report = check_study(load_study(arguments.study), arguments.data and arguments.data.absolute())
    console.answer(report.model_dump(mode="json"), report.in_words())
    return 0


def run(arguments: Namespace, console: Console) -> int:
    from reportgen import api
    from reportgen.publish.words import run_in_words

    published = api.run(
        arguments.study,
        arguments.data,
        output=arguments.output,
        formats=arguments.formats,
        force=arguments.force,
        allow=arguments.allow,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        progress=console.progress,
    )
    results = published.results
    for note in published.notes:
        console.warn(f"note: {note}")
    for caution in results.cautions:
        console.warn(f"caution [{caution.code}]: {caution.message}")
    console.say(run_in_words(published))

    status = 0
    codes = sorted({caution.code for caution in results.cautions} - set(arguments.allow))
    if arguments.strict and results.verdict.code == "not-estimable":
        status = NotEstimableError.status
        console.warn("error: --strict: the report is published, but its verdict is not-estimable.")
    elif arguments.strict and codes:
        status = DataError.status
        console.warn(f"error: --strict: the report is published, but with cautions: {', '.join(codes)}.")
    console.answer(
        {
            "status": status,
            "directory": str(published.directory),
            "action": published.action,
            "look": published.look,
            **results.model_dump(mode="json", include={"patients", "verdict", "cautions"}),
        }
    )
    return status


def predict(arguments: Namespace, console: Console) -> int:
    from reportgen import scoring

    reading = _reading(arguments)
    with standard_output():
        messages = scoring.predict(arguments.rule, arguments.patients, sys.stdout.buffer, reading)
    for message in messages:
        console.warn(message)
    return 0


def render(arguments: Namespace, console: Console) -> int:
    from reportgen.publish.rerender import render_copy, render_in_place

    if arguments.output:
        folder = render_copy(arguments.run, arguments.output, arguments.formats, arguments.templates)
    else:
        folder, kept, notes = render_in_place(arguments.run, arguments.formats, arguments.templates)
        for note in notes:
            console.warn(f"note: {note}")
        if kept:
            console.say(f"The documents that were replaced are kept in {kept}")
    console.say(f"Rendered in {folder}")
    console.answer({"directory": str(folder)})
    return 0


def verify(arguments: Namespace, console: Console) -> int:
    from reportgen.execution import Execution
    from reportgen.publish.verify import verify_run

    if arguments.data and not arguments.refit:
        raise StudyError("--data is read only by `verify --refit`.")
    execution = Execution(arguments.jobs, arguments.scheduler, console.progress)
    data = arguments.data and arguments.data.absolute()
    found = verify_run(arguments.run, refit=arguments.refit, data=data, execution=execution)
    for note in found.notes:
        console.say(f"note: {note}")
    for fault in found.faults:
        console.warn(f"error: {fault}")
    status = DataError.status if found.faults else 0
    (console.warn if status else console.say)(found.in_words())
    console.answer(
        {
            "status": status,
            "directory": str(found.directory),
            "verified": not found.faults,
            "refitted": found.refitted,
            "faults": found.faults,
            "notes": found.notes,
        }
    )
    return status


def diff(arguments: Namespace, console: Console) -> int:
    from reportgen.publish.changes import diff_runs
    from reportgen.publish.words import diff_in_words

    found = diff_runs(arguments.before, arguments.after)
    console.answer(found.model_dump(mode="json"), diff_in_words(found))
    return 0


def simulate(arguments: Namespace, console: Console) -> int:
    from reportgen import simulation
    from reportgen.execution import Execution

    folder = simulation.simulate(
        arguments.plan,
        output=arguments.output and arguments.output.absolute(),
        formats=arguments.formats,
        execution=Execution(arguments.jobs, arguments.scheduler, console.progress),
    )
    console.say(f"The simulation's report is in {folder}")
    console.answer({"directory": str(folder.absolute())})
    return 0
