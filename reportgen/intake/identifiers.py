"""Columns that identify patients, and patients who have several rows though no `id` repeats."""

import math
import re
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.intake.duplicates import is_multiplied
from reportgen.intake.faults import Faults
from reportgen.intake.labels import fold_name
from reportgen.intake.table import Column, Table

_PERSON = r"patient|pat|pt|u?subj(ect)?|participant|person|record|case|study|hospital|nhs|rand(om)?|screening"
_ID_NAME = re.compile(
    rf"(({_PERSON})[ .]?)(id|no|nr|num|number|code)|p?id(num)?|mrn|ssn|patient|subject|participant"
)
_PEOPLE = ("pat", "pt", "subj", "usubj", "participant", "person", "mrn")
_VISIT_NAME = re.compile(r"a?visit ?(n|no|num|number|name)?|time ?point|redcap event name")
_FEWEST_VALUES = 20
_LOG_ODDS = math.log(1e6)
_SCREEN = 10_000  # the rows in which a column with no telling name is tried as an identifier
_FEW_REPEATS = 0.01  # fewer move no result, and may be patients whose gaps were filled alike
_MOST_TRIED = 200
_FLAT_LOG_ODDS = 7.0  # even numbers usually reach it from 40 patients


def is_named_as_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(fold_name(name)))


def names_people(column: Column) -> bool:
    """Such as `patient_id`, but not `hospital_id`, which many patients may share."""
    return is_named_as_id(column.name) and fold_name(column.name).startswith(_PEOPLE)


def numbers_identify(name: str, values: Floats) -> bool:
    """Whole numbers, different for everyone, that are named, packed or spread as no measurement is."""
    head = values[:_SCREEN]
    ordered = np.sort(head[np.isfinite(head)])
    n = len(ordered)
    if n < _FEWEST_VALUES or ordered[0] < 0 or (ordered % 1).any():
        return False
    steps = np.diff(ordered)
    if is_named_as_id(name) or fold_name(name).endswith((" id", " no", " number")):
        return bool(np.count_nonzero(steps) >= 0.9 * n)
    if not steps.all():
        return False
    # Measurements packed this closely would often tie: each least step had about an even chance to be 0.
    if np.count_nonzero(steps == steps.min()) >= _FEWEST_VALUES:
        return True
    n_digits = len(f"{ordered[0]:.0f}")
    # The log odds that they are spread evenly, and not in a bell as a count of platelets is.
    is_flat = n * math.log(math.sqrt(2 * math.pi * math.e) * ordered.std() / np.ptp(ordered)) > _FLAT_LOG_ODDS
    return bool(n_digits == len(f"{ordered[-1]:.0f}") and n_digits >= (6 if is_flat else 9))


def require_no_repeats(
    table: Table, arm: Ints, covariates: dict[str, Floats], cluster: Ints | None, faults: Faults
) -> None:
    """Rows that agree on a would-be identifier, and also on the arm and the covariates, are one patient's."""
    for column in table.columns:
        if _VISIT_NAME.fullmatch(fold_name(column.name)) and cluster is None and _numbers_visits(column):
            faults.add(
                f"{column.place} holds several visits ({column.commonest()}), so patients seem to have several rows. "
                f"Keep one with `where: {{{column.name.strip()}: VISIT}}`, or name the patients' column as `id`."
            )
            return
    # A random mixture of the covariates is equal for two rows only if they all are.
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 2, len(covariates))
    profile = sum(w * np.nan_to_num(v, nan=np.pi) for w, v in zip(weights, covariates.values(), strict=True))
    keys: list[tuple[Column | None, Floats | Ints]] = []
    for column in sorted(table.columns, key=lambda column: not is_named_as_id(column.name))[:_MOST_TRIED]:
        own = column if is_named_as_id(column.name) else column.take(np.arange(min(len(column), _SCREEN)))
        if len(own.counts) >= _FEWEST_VALUES / 2:
            keys.append((column, own.index))
    for key_column, key in [*keys, (None, np.asarray(profile))]:
        if not np.any(np.diff(np.sort(key)) == 0):
            continue
        pairs, tied_share = _tied_pairs(key, rng)
        if _is_declared(pairs, cluster):
            continue
        name = key_column.name.strip() if key_column else None
        if _is_trait_of_clusters(key, cluster) and not is_named_as_id(name or ""):
            continue
        if tied_share < _FEW_REPEATS and not is_named_as_id(name or ""):
            continue
        others = [values for other, values in covariates.items() if fold_name(other) != fold_name(name or "")]
        is_balanced = name is None and is_multiplied(np.unique(key + np.e * arm, return_counts=True)[1])
        if is_balanced or _are_one_patient(name, pairs, arm, others):
            shared = "this value and the same baseline data" if name else "their arm and every covariate"
            faults.add(_several_rows(key_column or table, shared, pairs))
            return
    _require_no_adjacent_repeats(table, arm, covariates, cluster, faults)


def require_no_repeated_people(
    people: Sequence[Column], arm: Ints, covariates: dict[str, Floats], cluster: Ints | None, faults: Faults
) -> None:
    """The study's `id` may only number the rows, while another column names the patients."""
    for column in people:
        if not _FEWEST_VALUES / 2 <= len(column.counts) < len(column):
            continue
        pairs, _ = _tied_pairs(column.index, np.random.default_rng(0))
        # Subject numbers may start again at each site, so the baseline data must agree too.
        if not _is_declared(pairs, cluster) and _are_one_patient(
            column.name, pairs, arm, [*covariates.values()]
        ):
            faults.add(_several_rows(column, "this value and the same baseline data", pairs))
            return


def _tied_pairs(key: Floats | Ints, rng: np.random.Generator) -> tuple[tuple[Ints, Ints], float]:
    """Pairs of rows with one key, and the share of rows that repeat another's."""
    # Shuffled, since in a sorted file neighbours are alike.
    shuffled = rng.permutation(len(key))
    order = shuffled[np.argsort(key[shuffled])]
    is_tied = key[order[1:]] == key[order[:-1]]
    return (order[:-1][is_tied][:_SCREEN], order[1:][is_tied][:_SCREEN]), float(is_tied.mean())


def _require_no_adjacent_repeats(
    table: Table, arm: Ints, covariates: dict[str, Floats], cluster: Ints | None, faults: Faults
) -> None:
    """A patient's rows usually stand together, which shows even where the covariates are few, or some vary."""
    for name, values in covariates.items():
        if (pairs := _unsorted_neighbours(values)) is None:
            continue
        others = [own for own in covariates.values() if own is not values]
        if not _is_declared(pairs, cluster) and _are_one_patient(name, pairs, arm, others):
            faults.add(_several_rows(table, "their arm and baseline data with the next row", pairs))
            return


def _is_trait_of_clusters(key: Floats | Ints, cluster: Ints | None) -> bool:
    """Such as a practice's size, which two practices may share. `key` may be of the first rows only."""
    if cluster is None or 2 * (cluster.max() + 1) >= len(cluster):
        return False
    of_cluster = np.zeros(cluster.max() + 1, key.dtype)
    of_cluster[cluster[: len(key)]] = key
    return bool((of_cluster[cluster[: len(key)]] == key).all())


def _is_declared(pairs: tuple[Ints, Ints], cluster: Ints | None) -> bool:
    return cluster is not None and bool(np.mean(cluster[pairs[0]] == cluster[pairs[1]]) > 0.9)


def _several_rows(key: Column | Table, shared: str, pairs: tuple[Ints, Ints]) -> str:
    if isinstance(key, Table):
        place, name, rows = key.name, "COLUMN", key.columns[0].rows
    else:
        place, name, rows = key.place, key.name.strip(), key.rows
    example = rows[[pairs[0][0], pairs[1][0]]]
    return (
        f"{place}: far more rows than chance would give share {shared}, such as rows "
        f"{min(example)} and {max(example)}, so patients seem to have several rows. Add `id: {name}`, and keep "
        "one row for each with `where`. If the rows are meant, as two eyes or one practice's patients are, add "
        f"`clusters: {name}`."
    )


def _unsorted_neighbours(values: Floats) -> tuple[Ints, Ints] | None:
    """Adjacent rows with one value, if there are far more than chance or a sorted file would give."""
    head = values[:_SCREEN]
    steps = np.diff(head)
    tied, n_up, n_down = np.flatnonzero(steps == 0), np.sum(steps > 0), np.sum(steps < 0)
    if len(tied) < len(steps) / 4 or min(n_up, n_down) < max(_FEWEST_VALUES / 2, 0.4 * (n_up + n_down)):
        return None
    return (tied, tied + 1) if len(tied) >= 4 * _chance_of_tie(head) * len(steps) else None


def _chance_of_tie(values: Floats | Ints) -> float:
    sample = values[:: max(1, len(values) // _SCREEN)]
    counts = np.unique(sample[~np.isnan(sample)], return_counts=True)[1]
    return float(np.sum((counts / counts.sum()) ** 2)) if len(counts) else 1.0


def _numbers_visits(column: Column) -> bool:
    """Two visits at least have many rows each. A column of each patient's last visit is not so even."""
    counts = np.sort(column.counts)
    return bool(len(counts) > 1 and counts[-2] >= max(_FEWEST_VALUES, 0.6 * counts[-1]))


def _are_one_patient(
    name: str | None, pairs: tuple[Ints, Ints], arm: Ints, covariates: Sequence[Floats]
) -> bool:
    by_arm = _evidence_of_sameness(arm, pairs)
    if name is None:
        return by_arm > _LOG_ODDS
    if by_arm <= _LOG_ODDS and not is_named_as_id(name):
        return False
    by_covariate = [_evidence_of_sameness(values, pairs) for values in covariates]
    # Others may be measured anew at each visit.
    is_constant = 3 * np.count_nonzero(by_covariate) >= len(covariates)
    return bool(is_constant and by_arm + sum(by_covariate) > _LOG_ODDS / 2)


def _evidence_of_sameness(values: Floats | Ints, pairs: tuple[Ints, Ints]) -> float:
    """The log odds against chance that the pairs agree as they do, or 0 unless nearly all of them agree."""
    one, other = values[pairs[0]], values[pairs[1]]
    is_known = ~(np.isnan(one) | np.isnan(other))
    chance = _chance_of_tie(values)
    if not is_known.any() or chance == 1:
        return 0.0
    n_pairs, n_differing = int(is_known.sum()), int(np.sum((one != other) & is_known))
    if n_differing > 0.1 * (1 - chance) * n_pairs:
        return 0.0
    return -(n_pairs - n_differing) * math.log(chance) - math.log(math.comb(n_pairs, n_differing))
