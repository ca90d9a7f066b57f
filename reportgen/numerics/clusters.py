"""What varies within clusters."""

import numpy as np

from reportgen.arrays import Floats, Ints


def less_cluster_means(values: Floats, clusters: Ints) -> Floats:
    return np.asarray(
        values - (np.bincount(clusters, values) / np.maximum(np.bincount(clusters), 1))[clusters]
    )


def varies_within(values: Floats | Ints, clusters: Ints) -> bool:
    """Whether a good part of the variance lies within clusters, as the arm's does unless they were assigned whole."""
    return bool(less_cluster_means(1.0 * values, clusters).var() > np.var(values) / 4)
