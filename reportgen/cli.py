"""Arguments in, exit status out."""

import argparse
import atexit
import gc
import io
import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from types import FrameType

from reportgen import commands
from reportgen.console import Console
from reportgen.errors import ReportgenError
from reportgen.publish.caches import provide_caches
from reportgen.version import __version__

EPILOG = """\
exit status:
  0  done, even with a null finding    4  not estimable
  1  internal fault                    5  output could not be written
  2  usage or study file              75  another run holds the lock
  3  data, or a run that fails to verify

To begin: reportgen init trial.csv"""

BROKEN_PIPE = 141  # as a shell reports SIGPIPE

_final_status: int | None = None


class Terminated(KeyboardInterrupt):
    """SIGTERM, or Windows' Ctrl-Break, which unwinds as Ctrl-C does."""

    def __init__(self, number: int) -> None:
        self.number = signal.Signals(number)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def _path(text: str) -> Path:
    # An unset shell variable would otherwise mean the working directory.
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reportgen",
        description="Learn, test and report simple treatment rules from clinical trial data.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"reportgen {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(action: commands.Command, summary: str, **paths: str) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(action.__name__, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(action=action, json=False)
        for name, meaning in paths.items():
            sub.add_argument(name, type=_path, metavar=name.upper(), help=meaning)
        sub.add_argument("-q", "--quiet", action="store_true", help="print only cautions and errors")
        return sub

    a_study, a_run = "the study file", "a run's folder, or an output folder for its latest run"
    init = command(commands.init, "draft a study file from a data file", data="the trial's data")
    check = command(commands.check, "read the data back in plain words, fitting nothing", study=a_study)
    run = command(commands.run, "analyse a study and publish its report", study=a_study)
    predict = command(
        commands.predict,
        "score patients by a saved rule, as CSV on standard output",
        rule="a file from a run's rules folder",
        patients="a table with the rule's covariates",
    )
    render = command(commands.render, "rebuild a run's documents without refitting", run=a_run)
    verify = command(commands.verify, "check a run against its manifest", run=a_run)
    diff = command(commands.diff, "say what changed between two runs", before=a_run, after=a_run)
    simulate = command(commands.simulate, "test the methods where the truth is known", plan="the plan file")

    init.add_argument("-o", "--output", type=_path, metavar="FILE", help="the study file to write")
    for sub in (init, predict):
        sub.add_argument("--sheet", metavar="NAME", help="the workbook's sheet to read")
        sub.add_argument("--encoding", metavar="NAME", help="the text's encoding, where it is in doubt")
        sub.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark, likewise")
        sub.add_argument("--percent", choices=["shown", "stored"], help="whether a 57%% cell is 57 or 0.57")
    for sub in (run, simulate):
        sub.add_argument("-o", "--output", type=_path, metavar="DIR", help="the folder to publish in")
    render.add_argument(
        "-o", "--output", type=_path, metavar="DIR", help="write the documents to a new folder instead"
    )
    render.add_argument("--templates", type=_path, metavar="PATH", help="a template folder or a stylesheet")
    verify.add_argument("--refit", action="store_true", help="also refit, and compare every number")
    for sub in (check, run, verify):
        sub.add_argument("--data", type=_path, metavar="FILE", help="read this file in place of the study's")
    for sub in (run, render, simulate):
        sub.add_argument(
            "--format",
            action="append",
            dest="formats",
            choices=["html", "pdf", "docx"],
            help="a document to write; repeat for several",
        )
    for sub in (run, verify, simulate):
        sub.add_argument("-j", "--jobs", type=_positive, metavar="N", help="cores to use (default: all)")
        sub.add_argument("--scheduler", metavar="ADDRESS", help="send the work, and data, to a Dask cluster")
    run.add_argument("--force", action="store_true", help="refit even if nothing has changed")
    run.add_argument(
        "--strict", action="store_true", help="after publishing, exit 3 on a caution, 4 if not estimable"
    )
    run.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="CODE",
        help="a caution that --strict lets pass, or data-shrank",
    )
    for sub in (check, run, render, verify, diff, simulate):
        sub.add_argument("--json", action="store_true", help="print one JSON object on standard output")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Without `argv` it is the whole process, and takes charge of signals and warnings."""
    arguments = build_parser().parse_args(argv)
    if argv is None:
        _take_over_process()
    console = Console(quiet=arguments.quiet, as_json=arguments.json)
    try:
        provide_caches()
        with ExitStack() as stack:
            if argv is None and arguments.action is commands.run and _has_second_core(arguments.jobs):
                from reportgen.aside import second_process

                stack.enter_context(second_process(_tune_interpreter))
            status: int = arguments.action(arguments, console)
    except ReportgenError as error:
        status = console.fail(error.status, str(error))
    except BrokenPipeError:
        status = BROKEN_PIPE
    except KeyboardInterrupt as stop:
        number = stop.number if isinstance(stop, Terminated) else signal.SIGINT
        status = console.fail(128 + number, f"Stopped by {number.name}.")
    except Exception as error:
        console.warn(traceback.format_exc().rstrip())
        status = console.fail(1, f"An internal fault in reportgen {__version__} ({type(error).__name__}).")
    if argv is None:
        _leave_process(status)
    return status


def _has_second_core(jobs: int | None) -> bool:
    return min(jobs or 2, os.process_cpu_count() or 1) > 1


def _terminate(number: int, frame: FrameType | None) -> None:
    raise Terminated(number)


def _take_over_process() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Sums are held to one thread, but OpenBLAS would start one a core as it loads, and keep them spinning.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    atexit.register(_skip_teardown)  # first, so that it runs after the libraries' own handlers
    _tune_interpreter()


def _tune_interpreter() -> None:
    # What a user must know is a caution. PYTHONWARNINGS=default brings the libraries' own words back.
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"  # for worker processes
        logging.disable(logging.CRITICAL)
    # Imports make hundreds of thousands of lasting objects, which the collector would walk again and again.
    gc.set_threshold(50_000, 20, 20)
    # Where hypothesis is installed, pandera imports it and pytest, to make up test data. This says that it is not.
    sys.modules.setdefault("hypothesis", None)  # type: ignore[arg-type]


def _skip_teardown() -> None:
    """Freeing every module's objects, one by one, would take a twentieth of a small run."""
    if _final_status is not None:
        os._exit(_final_status)


def _leave_process(status: int) -> None:
    global _final_status
    _final_status = status
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
