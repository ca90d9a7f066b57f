"""Simulated trials whose truth is known, and how the methods fare on them."""

from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.execution import Execution

if TYPE_CHECKING:
    from reportgen.contracts.study_report import Format


def simulate(
    plan: Path | str,
    *,
    output: Path | None = None,
    formats: list[Format] | None = None,
    execution: Execution | None = None,
) -> Path:
    """Run a plan file, or what is left of it, and return the folder that holds its report."""
    from reportgen.simulation.journal import open_journal
    from reportgen.simulation.outputs import require_own_folder, write_outputs
    from reportgen.simulation.plan import load_plan
    from reportgen.simulation.runner import Simulation

    path, execution = Path(plan), execution or Execution()
    loaded = load_plan(path)
    folder = Path(output) if output else path.parent / (loaded.output or Path("simulations", path.stem))
    formats = formats or loaded.report.formats
    if "pdf" in formats:
        from reportgen.report.pdf import require_pango

        require_pango()
    simulation = Simulation(loaded, path.parent)
    require_own_folder(folder)
    with open_journal(folder) as journal:
        with execution.limits():
            results = simulation.run(journal, execution)
        execution.progress("Writing the report", 0, 1)
        write_outputs(results, folder, formats)
    return folder
