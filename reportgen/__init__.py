"""Learn, test and report simple treatment rules from clinical trial data."""

from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.errors import (
    DataError,
    LockedError,
    NotEstimableError,
    OutputError,
    ReportgenError,
    StudyError,
)
from reportgen.version import __version__

__all__ = [
    "DataError",
    "LockedError",
    "NotEstimableError",
    "OutputError",
    "Published",
    "ReportgenError",
    "Results",
    "Rule",
    "Study",
    "StudyError",
    "__version__",
    "analyze",
    "data_schema",
    "fit",
    "load_study",
    "run",
]

if TYPE_CHECKING:
    from reportgen.api import analyze, fit, load_study, run
    from reportgen.contracts.study import Study
    from reportgen.intake.schema import data_schema
    from reportgen.publish.job import Published
    from reportgen.report.notebook import Results
    from reportgen.scoring import Rule
else:
    _HOMES = {
        "data_schema": "intake.schema",
        "Published": "publish.job",
        "Results": "report.notebook",
        "Rule": "scoring",
        "Study": "contracts.study",
        **dict.fromkeys(["analyze", "fit", "load_study", "run"], "api"),
    }

    # On first use, so that a command loads only the libraries that it needs.
    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
        return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
