"""The tables that a study names, and the record of what was read."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pandas as pd

from reportgen.contracts.checks import Input
from reportgen.contracts.cohort import Covariates, CovariateSpec
from reportgen.contracts.filters import columns_of
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.privacy import may_summarise
from reportgen.contracts.study import Study
from reportgen.contracts.study_data import Reading, Source
from reportgen.errors import DataError, StudyError
from reportgen.intake.other_patients import conformed_values
from reportgen.intake.readers import read_table
from reportgen.intake.table import Table
from reportgen.intake.wording import listed


class Sources:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.inputs: list[Input] = []
        self.notes: list[str] = []

    def trial(self, data: pd.DataFrame | Path | str | None) -> list[Table]:
        """The single table, or the subjects' and the outcomes'."""
        study, source = self.study, self.study.data or Source()
        if data is not None:
            return [self._read("data", data, study.columns, source)]
        if source.file:
            return [self._read("data", study.locate(source.file), study.columns, source)]
        if source.subjects and source.outcomes:
            return [
                self._read("subjects", study.locate(source.subjects), study.columns, source),
                self._read("outcomes", study.locate(source.outcomes), study.columns, source),
            ]
        if source.dataset:
            from reportgen.intake.readers.arff import shipped_path

            path = shipped_path(source.dataset)
            table = self._read("data", path, study.columns, Reading())
            # The Windows wheel has other line endings, and a run must refit on any system.
            digest = sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
            self.inputs[-1] = self.inputs[-1].model_copy(update={"name": source.dataset, "sha256": digest})
            return [replace(table, name=source.dataset)]
        raise StudyError(
            "The study names no data. Add a line such as `data: trial.csv`, or pass the data in."
        )

    def secondary(self, name: str) -> Table:
        endpoint = self.study.secondary[name]
        assert endpoint.file is not None and self.study.id is not None
        wanted = [self.study.id, *endpoint.columns, *columns_of(endpoint.where)]
        return self._read(f"secondary.{name}", self.study.locate(endpoint.file), wanted, endpoint)

    def target(self, specs: Sequence[CovariateSpec]) -> Covariates | None:
        target = self.study.target
        if target is None or target.file is None:
            return None
        table = self._read("target", self.study.locate(target.file), [spec.name for spec in specs], target)
        values, notes = conformed_values(specs, table, self.study.distinct)
        self.notes += notes
        if few := [spec.name for spec, own in zip(specs, values.T, strict=True) if not may_summarise(own)]:
            raise DataError(
                f"{table.name} has fewer than {LEAST_SHOWN} values of {listed(few)}. A target needs every "
                "covariate, and the report gives its means."
            )
        return Covariates(tuple(specs), values)

    def _read(
        self,
        role: str,
        source: pd.DataFrame | Path | str,
        wanted: Sequence[str],
        reading: Reading,
    ) -> Table:
        table = read_table(source, wanted, reading)
        self.inputs.append(Input(role=role, name=table.name, sha256=table.sha256, rows=len(table)))
        self.notes += table.notes
        return table
