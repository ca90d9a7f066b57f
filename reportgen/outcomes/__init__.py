"""What differs between survival, continuous and binary outcomes."""

from reportgen.contracts import study
from reportgen.outcomes.binary import Binary
from reportgen.outcomes.competing import Competing
from reportgen.outcomes.continuous import Continuous
from reportgen.outcomes.protocol import Outcome
from reportgen.outcomes.survival import Survival

__all__ = ["Binary", "Competing", "Continuous", "Outcome", "Survival", "outcome_for"]


def outcome_for(settings: study.Outcome) -> Outcome:
    sign = 1.0 if settings.better in ("longer", "higher") else -1.0
    if settings.type == "survival":
        return (Competing if settings.competing else Survival)(sign, settings.horizon)
    return Continuous(sign) if settings.type == "continuous" else Binary(sign)
