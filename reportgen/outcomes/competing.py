"""A time to an event that another event can preclude, reported as the restricted mean time lost to it.

The statistics work on the time free of the event, which a competing event extends to the horizon.
"""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.kaplan_meier import uncensored_curve
from reportgen.outcomes.protocol import Response
from reportgen.outcomes.survival import Survival, event_flags, exits


@dataclass(frozen=True)
class Competing(Survival):
    def reported(self, oriented: Floats) -> Floats:
        return self.horizon - self.sign * oriented

    def response(self, cohort: Cohort) -> Response:
        plain = super().response(cohort)
        return replace(plain, value=np.where(exits(cohort) & ~event_flags(cohort), self.horizon, plain.value))

    def working(self, cohort: Cohort) -> Cohort:
        """After a competing event, a patient stays at risk until a censoring time drawn from the arm's own.

        Ordinary survival models then describe the cumulative incidence (Ruan and Gray, 2008).
        """
        time, ended = cohort.response.copy(), exits(cohort)
        draws = np.random.default_rng(0).random(len(cohort))
        for own in (cohort.arm == arm for arm in np.unique(cohort.arm)):
            curve = uncensored_curve(cohort.response[own], ended[own])
            rows = own & ended & ~event_flags(cohort)
            reached = np.searchsorted(
                -curve.values[1:], -draws[rows] * curve.just_before(time[rows]), side="right"
            )
            time[rows] = np.append(curve.jumps, max(self.horizon, float(curve.jumps[-1])))[reached]
        return replace(cohort, response=time, competing=None)


def with_events_swapped(cohort: Cohort) -> Cohort:
    """The competing event as the one of interest."""
    return replace(cohort, event=cohort.competing, competing=cohort.event)
