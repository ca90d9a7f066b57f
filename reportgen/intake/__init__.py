"""From a study file and its data to a validated cohort."""

from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.contracts.study import Study
from reportgen.intake.study_file import load_study

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.intake.loaded import Loaded

__all__ = ["load_cohort", "load_study"]


def load_cohort(study: Study, data: pd.DataFrame | Path | str | None = None) -> Loaded:
    """The study's patients, validated. `data` stands in for the file that the study names."""
    # Imported here, so that reading a study file does not wait for pandas.
    from reportgen.intake.assemble import assemble

    return assemble(study, data)
