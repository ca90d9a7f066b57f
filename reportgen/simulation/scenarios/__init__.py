"""The built-in scenarios by name, and the named sets of them."""

from reportgen.simulation.scenarios.designs import DESIGNS
from reportgen.simulation.scenarios.extensions import SHIFTED, THREE_ARMS, TWO_OF_THIRTY
from reportgen.simulation.scenarios.paper import BARELY_OVERLAPPING, PAPER
from reportgen.simulation.scenarios.population import Population
from reportgen.simulation.scenarios.scenario import Scenario
from reportgen.simulation.scenarios.slides import SLIDES
from reportgen.simulation.scenarios.wide import wide

__all__ = ["SCENARIOS", "SETS", "Population", "Scenario"]

_FAMILIES = {
    "paper": PAPER,
    "slides": SLIDES,
    "wide-survival": wide("survival"),
    "wide-continuous": wide("continuous"),
    "wide-binary": wide("binary"),
    "shifted": [*(scenario for scenario in PAPER if scenario.target), *SHIFTED, BARELY_OVERLAPPING],
    "two-of-thirty": TWO_OF_THIRTY,
    "three-arms": THREE_ARMS,
    "designs": DESIGNS,
}

SCENARIOS: dict[str, Scenario] = {
    scenario.name: scenario for family in _FAMILIES.values() for scenario in family
}
SETS: dict[str, list[str]] = {
    **{name: [scenario.name for scenario in family] for name, family in _FAMILIES.items()},
    **{kind: [name for name in SCENARIOS if name.endswith(f"-{kind}")] for kind in ("null", "constant")},
}
