"""The five nearest training rows of each test row, for many sets of features that differ by one.

A squared distance is a sum with one term per feature, `min(difference², cap)`, where the cap lets one column of codes
stand for a whole one-hot block. A key is a distance whose last bits are replaced by the training row's number. Keys
then sort by distance and next by row, distances that differ only by rounding are equal, and a row joins the nearest
five by minima and maxima alone, which vectorise. Values are features × rows unless said otherwise.
"""

import numpy as np

from featurelens.base.threads import kernel

NEIGHBORS = 5
ROW_BITS = 24
MOST_ROWS = 2**ROW_BITS
NEAREST = 1e-30  # added to every distance, because a key of zero would be a denormal number
CHUNK = 64
# With so many candidates unsettled, and this share of them besides, serving all on vector instructions is quicker.
CROWD, CROWD_SHARE = 12, 0.2


def rows_of(keys: np.ndarray) -> np.ndarray:
    return (keys.view(np.int64) & (MOST_ROWS - 1)).astype(np.int32)


@kernel
def _lower(a: float, b: float) -> float:
    return a if a < b else b


@kernel
def _higher(a: float, b: float) -> float:
    return a if a > b else b


@kernel
def _term(a: float, b: float, cap: float) -> float:
    return _lower((a - b) * (a - b), cap)


@kernel
def _bits(value: float) -> np.int64:
    return np.float64(value).view(np.int64)


@kernel
def _key(distance: float, row: int | np.intp) -> np.float64:
    return np.int64((_bits(distance + NEAREST) + MOST_ROWS // 2) & -MOST_ROWS | row).view(np.float64)


@kernel
def _insert(best: np.ndarray, place: int, key: float) -> None:
    """Keep `best[:, place]` the lowest keys so far, in order."""
    for rank in range(NEIGHBORS):
        held = best[rank, place]
        higher = _higher(held, key)
        # The lower of the two. As a minimum it would compile to a masked store, which is slow on some processors.
        best[rank, place] = np.int64(_bits(held) ^ _bits(key) ^ _bits(higher)).view(np.float64)
        key = higher


@kernel
def by_one_feature(
    train: np.ndarray,
    train_order: np.ndarray,
    test: np.ndarray,
    test_order: np.ndarray,
    caps: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, features × neighbours × test rows, by walking outwards through each feature's sorted values."""
    rows = train.shape[1]
    for j in range(len(train)):
        best, order, above, previous = out[j], train_order[j], 0, -1
        for t in test_order[j]:
            value = test[j, t]
            if previous >= 0 and value == test[j, previous]:
                for rank in range(NEIGHBORS):
                    best[rank, t] = best[rank, previous]
                continue
            previous = t
            while above < rows and train[j, order[above]] < value:
                above += 1
            for position, direction in ((above, 1), (above - 1, -1)):
                while 0 <= position < rows:
                    distance = _term(train[j, order[position]], value, caps[j])
                    if _key(distance, 0) > best[-1, t]:
                        break
                    _insert(best, t, _key(distance, order[position]))
                    position += direction


@kernel
def by_estimates(
    estimates: np.ndarray, slack: np.ndarray, train: np.ndarray, test: np.ndarray, caps: np.ndarray, best: np.ndarray
) -> None:
    """Fill `best`, neighbours × test rows, computing a distance only where its estimate may be low enough.

    Here `train` and `test` are rows × features. No distance is below `estimates[test row, training row] - slack`.
    """
    for t in range(len(test)):
        limit = np.float32(np.inf)
        for start in range(0, len(train), CHUNK):
            chunk = estimates[t, start : start + CHUNK]
            hopeful = np.int32(0)
            for i in range(len(chunk)):
                hopeful |= chunk[i] <= limit
            for i in range(len(chunk) if hopeful else 0):
                if chunk[i] <= limit:
                    distance = _distance(train[start + i], test[t], caps)
                    _insert(best, t, _key(distance, start + i))
                    # Nothing comes before an earlier row at no distance.
                    limit = np.float32(best[-1, t] + slack[t] if best[-1, t] > 2 * NEAREST else -np.inf)


@kernel(fastmath={"reassoc"})
def _distance(a: np.ndarray, b: np.ndarray, caps: np.ndarray) -> float:
    distance = 0.0
    for j in range(len(a)):
        distance += _term(a[j], b[j], caps[j])
    return distance


@kernel
def by_one_change(
    held_train: np.ndarray,
    held_test: np.ndarray,
    held_caps: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    caps: np.ndarray,
    adding: bool,
    out: np.ndarray,
) -> None:
    """Fill `out`, test rows × neighbours × candidates, with each candidate added to the held features or removed.

    `held_test` and the candidates' `train` and `test` are rows × features. Each training row has a floor below which no
    candidate takes its distance. Rows are visited in shells of rising floor, until no candidate can gain a neighbour.
    """
    rows, candidates = train.shape
    sign = 1.0 if adding else -1.0
    floor, largest, floor_keys = np.empty(rows), np.zeros(rows), np.empty(rows)
    shell, edges = np.empty(rows + 1, np.uintp), np.empty(ROW_BITS)
    for t in range(len(test)):
        best, values = out[t], test[t]
        _floors(held_train, held_test[t], held_caps, adding, floor, largest)
        for row in range(rows):
            floor_keys[row] = _key(floor[row], row)
        inner, highest, unsettled = 0.0, np.inf, candidates
        for level in range(_edges(floor_keys, 2 if candidates > 100 else 4, edges), -1, -1):
            outer = _lower(edges[level], highest)
            if outer <= inner:
                continue
            size = _between(floor_keys, inner, outer, shell)
            to_all = inner == 0 or unsettled > CROWD + CROWD_SHARE * candidates
            _offer(shell[:size], to_all, inner, floor, largest, sign, train, values, caps, best)
            inner, highest, unsettled = outer, 0.0, 0
            for c in range(candidates):
                highest = _higher(highest, best[-1, c])
                unsettled += best[-1, c] > inner


@kernel
def _between(keys: np.ndarray, inner: float, outer: float, shell: np.ndarray) -> int:
    size = 0
    for row in range(len(keys)):
        shell[np.uintp(size)] = row
        size += (inner < keys[row]) & (keys[row] <= outer)
    return size


@kernel
def _offer(
    shell: np.ndarray,
    to_all: bool,
    inner: float,
    floor: np.ndarray,
    largest: np.ndarray,
    sign: float,
    train: np.ndarray,
    values: np.ndarray,
    caps: np.ndarray,
    best: np.ndarray,
) -> None:
    """Offer a shell's rows to all candidates, without branches, or to those with a neighbour beyond `inner`."""
    if to_all:
        for row in shell:
            low, top = floor[row], largest[row]
            for c in range(len(values)):
                _insert(best, c, _key(low + (top + sign * _term(train[row, c], values[c], caps[c])), np.intp(row)))
        return
    for c in range(len(values)):
        value, cap, furthest = values[c], caps[c], best[NEIGHBORS - 1, c]
        if furthest > inner:
            for row in shell:
                key = _key(floor[row] + (largest[row] + sign * _term(train[row, c], value, cap)), np.intp(row))
                if key < furthest:
                    _insert(best, c, key)
                    furthest = best[NEIGHBORS - 1, c]


@kernel
def _floors(
    train: np.ndarray, values: np.ndarray, caps: np.ndarray, adding: bool, floor: np.ndarray, largest: np.ndarray
) -> None:
    """The sum of all terms. For a removal the largest is kept apart, since subtracting it would leave its rounding."""
    floor.fill(0.0)
    if not adding:
        largest.fill(0.0)
    for j in range(len(train)):
        column, value, cap = train[j], values[j], caps[j]
        if adding:
            for row in range(len(floor)):
                floor[row] += _term(column[row], value, cap)
        else:
            for row in range(len(floor)):
                term, top = _term(column[row], value, cap), largest[row]
                floor[row] += _lower(term, top)
                largest[row] = _higher(term, top)


@kernel
def _edges(keys: np.ndarray, growth: int, edges: np.ndarray) -> int:
    """Fill `edges` with falling keys, each with about `growth` times fewer keys below it; return the last one's place.

    The rows are shuffled, so the fifth lowest of the first tenth has about fifty below it.
    """
    sample = np.full((NEIGHBORS, 1), np.inf)
    edges[0] = np.inf
    level, seen, length = 0, 0, 4 * NEIGHBORS
    while 6 * length <= len(keys):
        for key in keys[seen:length]:
            if key < sample[-1, 0]:
                _insert(sample, 0, key)
        level, seen, length = level + 1, length, length * growth
        edges[level] = sample[-1, 0]
    return level
