"""The kernels that grow and apply boosted trees.

A row's gradient and Hessian are rounded to integers and packed into one, so a histogram takes a single addition per
cell, and the difference of two histograms is exact. Indices in hot loops are cast to unsigned, which spares numba the
test for a negative one.
"""

from typing import NamedTuple

import numpy as np

from featurelens.base.threads import inner_kernel, kernel

HESSIAN_BITS = 32  # the gradient lies above these
HESSIAN_MASK = 2**HESSIAN_BITS - 1
FULL_SCALE = 2.0**30  # what all rows' absolute gradients add up to, and likewise their Hessians
LEVEL_GROUPS = 32  # a text column's levels are sorted into this many groups, which are then cut like a number's bins
BLOCK_COLUMNS = 32  # whose histograms stay in the cache
LONGEST_STEP = 1.5  # of a logarithm; a Newton step overshoots by far where a class is rare
CUT_DOUBLINGS = 6
SQUARED, POISSON, LOG_LOSS = range(3)

# What the best split gains on noise, where one that is fixed beforehand gains 1.
CUT_LUCK, MOST_CUT_LUCK = 0.3, 3.5  # for each further cut of a number; many cuts differ too little to add more
LEVEL_LUCK = 0.8  # for each further level of text: 2/π and a margin, paid in full because it hardly varies
CHOICE_LUCK = 1.5  # times the logarithm of the number of columns
CROWD, CROWD_LUCK = 40, 3.5  # and more beyond this many, among which there is always another lucky one
LEAST_NOISE = 0.05  # classes that the training rows part perfectly still have some

_inner = inner_kernel(fastmath={"reassoc", "contract"})

# A node of a growing tree owns a span of the rows, and one of the histograms while it is a leaf. Its best split sends
# left the bins or groups from 1 to `cut`, and perhaps the missing values. `profit` is its gain less the cost of luck.
GROWING = np.dtype(
    [(name, np.int64) for name in ("start", "end", "total", "histogram", "child", "column", "cut", "missing_left")]
    + [(name, np.float64) for name in ("gain", "profit")]
)


class Recipe(NamedTuple):
    """How trees are grown.

    rounds, leaves  the most trees for each output, and the most leaves in each.
    least_hessian   what a leaf must hold; for amounts it is a number of rows.
    caution         the share of its expected gain on noise that a split must pay. At 0, nothing is pruned.
    patience        an output is finished once this many more of its last trees were pruned to nothing than kept.
    cuts            a node tries from this many of a number's cuts to 32 times as many, evenly spaced from a random
                    start. Few cuts make smooth curves, and many find exact thresholds.
    column_share    the chance that a node tries one of many columns. Of three or fewer it tries all.
    """

    rounds: int
    leaves: int
    rate: float
    l2: float
    least_hessian: float
    caution: float
    patience: int
    cuts: int
    column_share: float


class Table(NamedTuple):
    """`codes` is rows × columns of uint16, with 0 for missing. A column's bins in a histogram begin at its `starts`.

    `text` marks the columns whose codes have no order. A column's random draws depend on its `keys`, not on its place.
    """

    codes: np.ndarray
    starts: np.ndarray
    text: np.ndarray
    keys: np.ndarray


class Trees(NamedTuple):
    """The nodes of all trees, end to end, parents first.

    A tree owns the nodes from its entry in `roots` to the next, and adds to the one of the `outputs` that it names.
    A node sends a row to the node `children` places after its root, or to the next if `sides[tables[node] + code]` is
    1, where the code is the row's in `columns[node]`. A leaf has no child (0), and adds its entry in `values`.
    """

    roots: np.ndarray
    outputs: np.ndarray
    children: np.ndarray
    columns: np.ndarray
    tables: np.ndarray
    values: np.ndarray
    sides: np.ndarray


class Fit(NamedTuple):
    """A fit under way.

    predictions  outputs × rows. They are never logarithms, so that leaves need an exponential, and rows do not.
    totals       the sum of each row's odds at the start of the round; 1 for amounts.
    failures     how many more of each output's last trees were pruned to nothing than kept.
    gains        each column's gain in the splits that were kept, and then in those that were pruned.
    """

    y: np.ndarray
    loss: int
    predictions: np.ndarray
    totals: np.ndarray
    failures: np.ndarray
    gains: np.ndarray


class _Units(NamedTuple):
    """What one unit of a packed gradient and Hessian is worth, and what a split at random gains."""

    gradient: float
    hessian: float
    noise: float


@kernel
def take_turns(
    table: Table, fit: Fit, recipe: Recipe, first: int, last: int, histograms: np.ndarray, out: Trees
) -> tuple[int, int, int]:
    """Take these turns, which go round the outputs, and count the trees, nodes and sides that were put in `out`."""
    size, most = len(fit.y), 2 * recipe.leaves
    packed, rows, spare = np.empty(size, np.int64), np.empty(size, np.uint32), np.empty(size, np.uint32)
    nodes, places = np.empty(most, GROWING), np.empty(most, np.int64)
    sides = np.empty((most, len(out.sides) // (len(out.roots) * recipe.leaves)), np.uint8)
    prices, groups = np.empty(len(table.text)), np.empty(LEVEL_GROUPS + 1, np.int64)
    trees = n_nodes = n_sides = 0
    for turn in range(first, last):
        output = turn % len(fit.failures)
        if fit.loss == LOG_LOSS and output == 0:
            _sum_odds(fit)
        if fit.failures[output] >= recipe.patience:
            continue
        units = _pack_gradients(fit, output, packed)
        _price_columns(fit.gains[0], prices)
        count = _grow(table, recipe, units, prices, turn, packed, rows, spare, histograms, groups, nodes, sides)
        _prune(nodes, count, places, fit.gains)
        if not nodes[0].child:
            fit.failures[output] += 1
            continue
        fit.failures[output] = max(fit.failures[output] - 1, 0)
        out.roots[trees], out.outputs[trees] = n_nodes, output
        trees += 1
        for position in range(count):
            node = nodes[position]
            if places[position] < 0:
                continue
            out.children[n_nodes] = places[node.child]
            out.columns[n_nodes], out.tables[n_nodes], out.values[n_nodes] = node.column, n_sides, 0.0
            if node.child:
                for code in range(table.starts[node.column + 1] - table.starts[node.column]):
                    out.sides[n_sides] = sides[position, code]
                    n_sides += 1
            else:
                out.values[n_nodes] = _take_step(fit, output, recipe, units, node.total, rows[node.start : node.end])
            n_nodes += 1
    return trees, n_nodes, n_sides


@_inner
def _sum_odds(fit: Fit) -> None:
    totals = fit.totals
    for i in range(len(totals)):
        totals[i] = 1.0 if len(fit.predictions) == 1 else 0.0
    for output in range(len(fit.predictions)):
        odds = fit.predictions[output]
        for i in range(len(totals)):
            totals[i] += odds[i]


@_inner
def _pack_gradients(fit: Fit, output: int, packed: np.ndarray) -> _Units:
    """Each row's residual, which is its negative gradient, and its Hessian."""
    y, predictions, totals, loss = fit.y, fit.predictions[output], fit.totals, fit.loss
    label = 1.0 if len(fit.predictions) == 1 else float(output)
    absolute = squares = hessians = 1e-30
    for i in range(len(y)):
        residual, hessian = _derivatives(y[i], predictions[i] / totals[i], label, loss)
        absolute += abs(residual)
        squares += residual * residual
        hessians += hessian
    per_gradient, per_hessian = FULL_SCALE / absolute, FULL_SCALE / hessians
    for i in range(len(y)):
        residual, hessian = _derivatives(y[i], predictions[i] / totals[i], label, loss)
        packed[i] = (np.int64(residual * per_gradient) << HESSIAN_BITS) + np.int64(hessian * per_hessian + 0.5)
    noise = squares / hessians
    return _Units(1 / per_gradient, 1 / per_hessian, max(noise, LEAST_NOISE) if loss == LOG_LOSS else noise)


@kernel(inline="always")
def _derivatives(y: float, prediction: float, label: float, loss: int) -> tuple[float, float]:
    if loss == LOG_LOSS:
        return (y == label) - prediction, prediction * (1 - prediction)
    return y - prediction, prediction if loss == POISSON else 1.0


@_inner
def _price_columns(gains: np.ndarray, prices: np.ndarray) -> None:
    """What the best of many columns gains by luck beyond a single one. A column that has proved useful pays less.

    This also steers the splits that make no profit to the useful columns, below which an interaction may show.
    """
    total = 1e-30
    for gain in gains:
        total += gain
    for column in range(len(gains)):
        surprise = -np.log((1 / len(gains) + gains[column] / total) / 2)
        prices[column] = CHOICE_LUCK * surprise + CROWD_LUCK * max(surprise - np.log(CROWD), 0.0)


@_inner
def _take_step(fit: Fit, output: int, recipe: Recipe, units: _Units, total: int, rows: np.ndarray) -> float:
    """A leaf's value, which its rows' predictions receive."""
    hessian = (total & HESSIAN_MASK) * units.hessian
    value = recipe.rate * (total >> HESSIAN_BITS) * units.gradient / (hessian + recipe.l2)
    factor, shift = 1.0, value
    if fit.loss != SQUARED:
        value = min(max(value, -LONGEST_STEP), LONGEST_STEP)
        factor, shift = np.exp(value), 0.0
    predictions = fit.predictions[output]
    for i in range(len(rows)):
        predictions[rows[i]] = predictions[rows[i]] * factor + shift
    return value


@_inner
def _grow(
    table: Table,
    recipe: Recipe,
    units: _Units,
    prices: np.ndarray,
    turn: int,
    packed: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    histograms: np.ndarray,
    groups: np.ndarray,
    nodes: np.ndarray,
    sides: np.ndarray,
) -> int:
    """Grow one tree in `nodes`, and count them. Each split's line of `sides` says where each code goes."""
    total = 0
    for i in range(len(rows)):
        rows[i] = i
        total += packed[i]
    _open(nodes[0], 0, len(rows), total)
    nodes[0].histogram = 0
    _count(table, packed, rows, histograms[0])
    searched, count = 0, 1
    for leaves in range(1, recipe.leaves):
        for position in range(searched, count):
            node, draw = nodes[position], turn * len(nodes) + position
            _find_split(table, recipe, units, prices, draw, node, histograms[node.histogram], groups, sides[position])
        searched, best, profit = count, -1, -np.inf
        for position in range(count):
            if not nodes[position].child and nodes[position].profit > profit:
                best, profit = position, nodes[position].profit
        if best < 0:
            break
        node, left, right = nodes[best], nodes[count], nodes[count + 1]
        whole = histograms[node.histogram]
        left_total = _choose_sides(table, recipe, units, node, whole, groups, sides[best])
        middle = node.start + _partition(table.codes, node.column, sides[best], rows[node.start : node.end], spare)
        _open(left, node.start, middle, left_total)
        _open(right, middle, node.end, node.total - left_total)
        node.child, count = count, count + 2
        if leaves + 1 < recipe.leaves:
            # Only the smaller child is counted: the larger has what remains of its parent's histogram.
            smaller, larger = (left, right) if middle - node.start < node.end - middle else (right, left)
            smaller.histogram, larger.histogram, part = leaves, node.histogram, histograms[leaves]
            _count(table, packed, rows[smaller.start : smaller.end], part)
            for place in range(len(whole)):
                whole[place] -= part[place]
    return count


@_inner
def _open(node: np.record, start: int, end: int, total: int) -> None:
    node.start, node.end, node.total = start, end, total
    node.child, node.column, node.profit = 0, 0, -np.inf


@_inner
def _count(table: Table, packed: np.ndarray, rows: np.ndarray, histogram: np.ndarray) -> None:
    codes, starts = table.codes, table.starts
    for place in range(len(histogram)):
        histogram[place] = 0
    paired = len(rows) - len(rows) % 2
    for first in range(0, codes.shape[1], BLOCK_COLUMNS):
        columns = range(np.uintp(first), np.uintp(min(first + BLOCK_COLUMNS, codes.shape[1])))
        for i in range(0, paired, 2):  # two rows share the cost of the short inner loop
            one, other = rows[np.uintp(i)], rows[np.uintp(i + 1)]
            one_value, other_value = packed[one], packed[other]
            for column in columns:
                start = np.uintp(starts[column])
                histogram[start + codes[one, column]] += one_value
                histogram[start + codes[other, column]] += other_value
        if paired < len(rows):
            for column in columns:
                histogram[starts[column] + codes[rows[paired], column]] += packed[rows[paired]]


@_inner
def _find_split(
    table: Table,
    recipe: Recipe,
    units: _Units,
    prices: np.ndarray,
    draw: int,
    node: np.record,
    histogram: np.ndarray,
    groups: np.ndarray,
    group_of: np.ndarray,
) -> None:
    """Give the node its most profitable split, if it has any. `groups` and `group_of` are room for text columns."""
    total, l2, least = node.total, recipe.l2 / units.hessian, max(recipe.least_hessian / units.hessian, 1.0)
    if total & HESSIAN_MASK < 2 * least:
        return
    unsplit = float(total >> HESSIAN_BITS) ** 2 / ((total & HESSIAN_MASK) + l2)
    worth = units.gradient**2 / units.hessian
    share = min(recipe.column_share + 1.2 / len(table.text), 1.0)
    cuts = recipe.cuts << int(CUT_DOUBLINGS * _uniform(0, draw))
    for column in range(len(table.text)):
        chance = _uniform(table.keys[column], draw)
        if chance >= share:
            continue
        start, end = table.starts[column], table.starts[column + 1]
        if table.text[column]:
            levels = _group_levels(histogram[start:end], total, l2, groups, group_of)
            score, cut, missing_left = _best_cut(groups, 0, 1 + _n_groups(levels), 1, 1, total, l2, least)
            luck = recipe.caution + LEVEL_LUCK * max(levels - 2, 0)
        else:
            stride = max((end - start) // cuts, 1)
            first = 1 + int(chance / share * stride)
            score, cut, missing_left = _best_cut(histogram, start, end, first, stride, total, l2, least)
            luck = recipe.caution * min(1 + CUT_LUCK * max(end - start - 3, 0), MOST_CUT_LUCK)
        gain = (score - unsplit) * worth
        profit = gain - units.noise * (luck + recipe.caution * prices[column])
        if gain > 0 and profit > node.profit:
            node.column, node.cut, node.missing_left, node.gain, node.profit = column, cut, missing_left, gain, profit


@kernel(inline="always")
def _uniform(key: int, draw: int) -> float:
    """A number from 0 to 1 that looks random, and depends on these two alone."""
    mixed = (np.uint64(key) + np.uint64(draw)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed >> np.uint64(40)) / 2**24


@kernel(inline="always")
def _best_cut(
    histogram: np.ndarray, start: int, end: int, first: int, stride: int, total: int, l2: float, least: float
) -> tuple[float, int, bool]:
    """Of the cuts from `first`, `stride` apart: the best score, its cut, and whether missing values then go left."""
    missing = histogram[np.uintp(start)]
    best, best_cut, missing_left = _score(missing, total, l2, least), 0, True
    left, cut = 0, first
    for code in range(1, end - start - 1):
        left += histogram[np.uintp(start + code)]
        if code < cut:
            continue
        cut += stride
        score = _score(left, total, l2, least)
        if score > best:
            best, best_cut, missing_left = score, code, False
        if missing:
            score = _score(left + missing, total, l2, least)
            if score > best:
                best, best_cut, missing_left = score, code, True
    return best, best_cut, missing_left


@_inner
def _score(left: int, total: int, l2: float, least: float) -> float:
    """Twice the fall in loss from a Newton step on each side, in packed units; 0 if a side is too small."""
    right = total - left
    left_hessian, right_hessian = float(left & HESSIAN_MASK), float(right & HESSIAN_MASK)
    numerator = float(left >> HESSIAN_BITS) ** 2 * (right_hessian + l2)
    numerator += float(right >> HESSIAN_BITS) ** 2 * (left_hessian + l2)
    score = numerator / ((left_hessian + l2) * (right_hessian + l2))
    return score if min(left_hessian, right_hessian) >= least else 0.0


@_inner
def _group_levels(levels: np.ndarray, total: int, l2: float, groups: np.ndarray, group_of: np.ndarray) -> int:
    """Sort a text column's bins into groups from 1 by their steps, sum each group, and count the bins with rows."""
    mean = (total >> HESSIAN_BITS) / (total & HESSIAN_MASK)
    lowest = highest = 0.0
    present = 0
    for code in range(len(levels)):
        step = _level_step(levels[code], mean, l2)
        lowest, highest = min(lowest, step), max(highest, step)
        present += levels[code] != 0
    for group in range(len(groups)):
        groups[group] = 0
    scale = (_n_groups(present) - 0.5) / max(highest - lowest, 1e-30)
    for code in range(len(levels)):
        group_of[code] = 1 + int((_level_step(levels[code], mean, l2) - lowest) * scale)
        groups[group_of[code]] += levels[code]
    return present


@kernel(inline="always")
def _n_groups(levels: int) -> int:
    return min(4 * levels, LEVEL_GROUPS)


@_inner
def _level_step(level: int, mean: float, l2: float) -> float:
    hessian = level & HESSIAN_MASK
    return ((level >> HESSIAN_BITS) - mean * hessian) / (hessian + l2 + 1)


@_inner
def _choose_sides(
    table: Table,
    recipe: Recipe,
    units: _Units,
    node: np.record,
    histogram: np.ndarray,
    groups: np.ndarray,
    sides: np.ndarray,
) -> int:
    """Write the side of each code under the node's split, and return the total of the left one."""
    bins, text = histogram[table.starts[node.column] : table.starts[node.column + 1]], table.text[node.column]
    if text:
        _group_levels(bins, node.total, recipe.l2 / units.hessian, groups, sides)
    left = 0
    for code in range(len(bins)):
        place = int(sides[code]) if text else code
        sides[code] = place > node.cut if place else not node.missing_left
        left += 0 if sides[code] else bins[code]
    if not text and not bins[0]:  # no row here was missing, so one that is goes with the most
        sides[0] = 2 * (left & HESSIAN_MASK) < node.total & HESSIAN_MASK
    return left


@_inner
def _partition(codes: np.ndarray, column: int, sides: np.ndarray, rows: np.ndarray, spare: np.ndarray) -> int:
    """Put the rows that go left first, keeping their order, and count them."""
    right = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uintp(i - right)] = spare[np.uintp(right)] = row
        right += sides[codes[row, np.uintp(column)]]
    tail = rows[len(rows) - right :]
    for i in range(right):
        tail[i] = spare[i]
    return len(rows) - right


@_inner
def _prune(nodes: np.ndarray, count: int, places: np.ndarray, gains: np.ndarray) -> None:
    """Cut off the branches that make no profit as a whole. `places` numbers the nodes that remain, and is else -1."""
    for position in range(count - 1, -1, -1):
        node = nodes[position]
        places[position] = -1
        node.profit = max(node.profit + nodes[node.child].profit + nodes[node.child + 1].profit, 0) if node.child else 0
    places[0], remaining = 0, 1
    for position in range(count):
        node = nodes[position]
        if node.child and places[position] >= 0 and node.profit > 0:
            gains[0, node.column] += node.gain
            places[node.child] = places[node.child + 1] = 0
        elif node.child:
            gains[1, node.column] += node.gain
            node.child = 0
    for position in range(1, count):
        if places[position] >= 0:
            places[position], remaining = remaining, remaining + 1


@kernel
def descend(trees: Trees, codes: np.ndarray, outputs: np.ndarray, first: int) -> None:
    """Rows go down a tree together, which takes no branches."""
    rows, spare = np.empty(len(codes), np.uint32), np.empty(len(codes), np.uint32)
    starts, ends = np.empty(len(trees.values), np.int64), np.empty(len(trees.values), np.int64)
    for tree in range(len(trees.roots)):
        root, output = trees.roots[tree], outputs[trees.outputs[tree], first:]
        for i in range(len(rows)):
            rows[i] = i
        starts[root], ends[root] = 0, len(rows)
        for node in range(root, trees.roots[tree + 1] if tree + 1 < len(trees.roots) else len(trees.values)):
            own, child = rows[starts[node] : ends[node]], root + trees.children[node]
            if child == root:
                for i in range(len(own)):
                    output[own[i]] += trees.values[node]
                continue
            middle = starts[node] + _partition(
                codes, trees.columns[node], trees.sides[trees.tables[node] :], own, spare
            )
            starts[child], ends[child], starts[child + 1], ends[child + 1] = starts[node], middle, middle, ends[node]
