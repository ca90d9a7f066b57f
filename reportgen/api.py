"""The Python interface. A study may be a `Study`, the path of a study file, or a dict of its keys."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from reportgen import intake, report
from reportgen.aside import ahead
from reportgen.contracts.study import Study
from reportgen.contracts.study_report import Format
from reportgen.errors import StudyError
from reportgen.execution import Execution, Progress
from reportgen.publish.caches import provide_caches

if TYPE_CHECKING:
    from pandas import DataFrame

    from reportgen.publish.job import Published
    from reportgen.report.notebook import Results
    from reportgen.scoring import Rule

type PathInput = str | PathLike[str]
type StudyInput = Study | PathInput | Mapping[str, Any]


def load_study(study: StudyInput) -> Study:
    """Read and check a study. A file's paths are relative to it, and a dict's to the working directory."""
    if not isinstance(study, Study | str | PathLike | Mapping):
        raise StudyError(f"A study is a Study, a path or a dict, not a {type(study).__name__}.")
    return intake.load_study(study)


def fit(
    study: StudyInput, data: DataFrame | PathInput | None = None, *, jobs: int | None = None
) -> dict[str, Rule]:
    """Fit each of the study's rules to all patients. Only `analyze` says whether a rule helps."""
    provide_caches()
    from reportgen.pipeline import fit_rules
    from reportgen.scoring import Rule

    study, execution = load_study(study), _execution(jobs)
    cohort = intake.load_cohort(study, _table(data)).cohort
    return {name: Rule(**dict(rule)) for name, rule in fit_rules(cohort, study, execution).items()}


def analyze(
    study: StudyInput,
    data: DataFrame | PathInput | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Fit and validate the rules, and return the model behind `results.json`. Nothing is written."""
    provide_caches()
    from reportgen.pipeline import analyse
    from reportgen.publish.paths import portable, with_data
    from reportgen.report.notebook import Results

    execution, table = _execution(jobs, scheduler, progress), _table(data)
    study = load_study(study)
    results = analyse(intake.load_cohort(study, table), study, execution).results
    return Results(**dict(results) | {"study": portable(with_data(results.study, table))})


def run(
    study: StudyInput,
    data: DataFrame | PathInput | None = None,
    *,
    output: PathInput | None = None,
    formats: Sequence[Format] | None = None,
    force: bool = False,
    allow: str | Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Published:
    """Publish the study's report, doing only the work that has changed since its last run unless `force`d.

    Data that hold less than the last run's did are refused, unless `allow` has "data-shrank".
    """
    provide_caches()
    from reportgen.contracts.cautions import CautionCode
    from reportgen.contracts.manifest import DATA_SHRANK
    from reportgen.publish.files import hash_file
    from reportgen.publish.folder import OutputFolder

    allowed, codes = [allow] if isinstance(allow, str) else allow, (*get_args(CautionCode), DATA_SHRANK)
    if unknown := [code for code in allowed if code not in codes]:
        raise StudyError(f"There is no code {unknown[0]} to allow. The codes are {', '.join(codes)}.")
    execution = _execution(jobs, scheduler, progress)
    file = Path(study) if isinstance(study, str | PathLike) else None
    try:
        study = _with_formats(load_study(study), formats)
    except StudyError as error:
        if output is not None:
            OutputFolder(Path(output)).record_refusal(error)
        raise
    ahead(report.warm_up, study)
    from reportgen.publish.job import publish  # only now, so that the two processes import at once

    folder = OutputFolder(study.locate(study.output) if output is None else Path(output))
    digest = hash_file(file) if file and file.is_file() else None
    return publish(
        study,
        _table(data),
        folder,
        execution,
        force=force,
        may_shrink=DATA_SHRANK in allowed,
        study_sha256=digest,
    )


def _table(data: DataFrame | PathInput | None) -> DataFrame | Path | None:
    return Path(data).absolute() if isinstance(data, str | PathLike) else data


def _execution(jobs: int | None, scheduler: str | None = None, progress: Progress | None = None) -> Execution:
    if jobs is not None and jobs < 1:
        raise StudyError(f"`jobs` must be at least 1, not {jobs}.")
    return Execution(jobs, scheduler, progress or Execution().progress)


def _with_formats(study: Study, formats: Sequence[Format] | None) -> Study:
    if formats is None:
        return study
    known = get_args(Format)
    if not formats or not set(formats) <= set(known):
        raise StudyError(f"`formats` must be a list drawn from {', '.join(known)}, not {formats!r}.")
    report = study.report.model_copy(update={"formats": [name for name in known if name in formats]})
    return study.model_copy(update={"report": report})
