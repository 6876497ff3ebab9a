"""Decision trees with exact splits, grown on rank codes, and what each feature does in them.

All targets share one criterion: a row stands for its amount placed on the axis of its label, and impurity is the sum of
squares about the mean. Several labels with amounts of 1 give Gini impurity. One label gives squared error, which for
amounts of 0 and 1 is half the Gini impurity of two classes, and quicker to find.

Indices in hot loops are cast to unsigned, which spares numba the test for a negative one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from featurelens.base.threads import kernel

# A node owns a span of the tree's rows. Its children are `child` and `child + 1`, or it is a leaf and `child` is 0.
# Codes from `low` to `cut` go left; for text `low` is TEXT, and `cut` has a bit for each code that goes left.
# `drawn` counts the features looked at, and `tried` those of them that varied.
NODE = np.dtype(
    [(name, np.int32) for name in ("start", "end", "child", "feature", "low", "cut", "drawn", "tried", "label")]
    + [(name, np.float64) for name in ("weight", "average", "impurity", "gain")]
)
SAMPLE = np.dtype([("label", np.uint32), ("weight", np.float32), ("value", np.float64)])
TEXT = -1
TEXT_CODES = 32
TABLE_CODES = 2048  # up to this many codes are tabulated where that is quicker than sorting
TEXT_ORDERS = 3  # levels are put in order by their share of each of this many of a node's largest classes
SLICE_CELLS = 1_500_000  # values sorted between two looks at Stop
FEW_BITS = 5
FEW = 2**FEW_BITS  # more rows than this are sorted by radix
DIGIT_BITS = 11
ROUNDING = 1e-9
ROW_BITS = 32  # an item is a code above these bits and a position among the node's rows within them
ROW_MASK = 2**ROW_BITS - 1


class Examples(NamedTuple):
    """`codes` is features × rows, from 1, with 0 for missing. `text` marks the features whose codes have no order."""

    codes: np.ndarray
    text: np.ndarray
    labels: np.ndarray
    amounts: np.ndarray
    axes: int
    classifies: bool

    @classmethod
    def of(cls, codes: np.ndarray, text: np.ndarray, y: np.ndarray, classes: int) -> "Examples":
        """For class positions, or for amounts where `classes` is 0."""
        if classes > 2:
            return cls(codes, text, y, np.ones(len(y)), classes, True)
        amounts = y.astype(float) if classes else (y - y.mean()) / (y.std() or 1)
        return cls(codes, text, np.zeros(len(y), np.intp), amounts, 1, classes > 0)


class Tree(NamedTuple):
    """Parents come before their children in `nodes`. `weights` has an entry for every example."""

    nodes: np.ndarray
    rows: np.ndarray
    weights: np.ndarray

    def by_feature(self, values: np.ndarray, features: int) -> np.ndarray:
        """A value per node, summed over each feature's splits."""
        splits = self.nodes["child"] > 0
        return np.bincount(self.nodes["feature"][splits], values[splits], features).astype(float)


def grow(
    examples: Examples, weights: np.ndarray, tries: int, leaf: int, seed: int, report: Callable[[int], None]
) -> Tree:
    """A tree on the rows of positive weight. Each split is the best among `tries` random features that vary.

    Leaves hold at least `leaf` rows. `report` is called now and then with the number of rows that have reached theirs.
    """
    rows = np.flatnonzero(weights)
    tree = Tree(np.zeros(2 * (len(rows) // leaf) + 1, NODE), rows, weights)
    tree.nodes["end"][0] = len(rows)
    deck, current, count, settled = np.arange(len(examples.codes)), 0, 1, 0
    while current < count:
        report(settled)
        current, count, settled, seed = _grow(examples, tree, deck, tries, leaf, current, count, settled, seed)
    return tree._replace(nodes=tree.nodes[:count])


@kernel
def held_out_gains(examples: Examples, tree: Tree, held_out: np.ndarray) -> np.ndarray:
    """Each node's gain with one of its two factors measured on other rows, so that a lucky split averages 0.

    On the tree's own rows, each of weight 1, it is the ordinary gain.
    """
    nodes, labels, amounts = tree.nodes, examples.labels, examples.amounts
    gains, spans = np.zeros(len(nodes)), np.zeros((len(nodes), 2), np.intp)
    rows, spare, means = held_out.copy(), held_out.copy(), np.empty((2, examples.axes))
    spans[0, 1] = len(rows)
    for position in range(len(nodes)):
        node, start, end = nodes[position], spans[position, 0], spans[position, 1]
        if not node.child or start == end:
            continue
        middle = start + _partition(node, examples.codes, rows[start:end], spare)
        spans[node.child, 0], spans[node.child, 1] = start, middle
        spans[node.child + 1, 0], spans[node.child + 1, 1] = middle, end
        for side in range(2):
            child = nodes[node.child + side]
            if examples.axes == 1:
                means[side, 0] = child.average
                continue
            means[side] = 0
            for row in tree.rows[child.start : child.end]:
                means[side, labels[row]] += tree.weights[row] / child.weight
        left, centre = nodes[node.child].weight / node.weight, 0.0
        for label in range(examples.axes):
            centre += (means[0, label] - means[1, label]) * (left * means[0, label] + (1 - left) * means[1, label])
        gain = 0.0
        for i in range(start, end):
            other = np.uintp(rows[np.uintp(i)])
            axis = np.uintp(labels[other])
            gain += ((means[0, axis] - means[1, axis]) * amounts[other] - centre) * ((i < middle) - left)
        gains[position] = gain
    return gains


@kernel
def permutation_losses(
    examples: Examples, tree: Tree, held_out: np.ndarray, shifts: np.ndarray, start: int, end: int
) -> np.ndarray:
    """The rise in the summed loss of `held_out[start:end]` when one feature at a time is rotated by its shift.

    The loss is 1 for a wrong class, or the squared error. A row is rerouted only for the features on its own path.
    """
    nodes, codes = tree.nodes, examples.codes
    rises, last_parted = np.zeros(len(codes)), np.full(len(codes), -1)
    forks, donated = np.empty(len(nodes), np.uintp), np.empty(len(nodes), np.int32)
    for i in range(start, end):
        row, position, count = np.uintp(held_out[i]), np.uintp(0), 0
        while nodes[position].child:
            node = nodes[position]
            feature = np.uintp(node.feature)
            code = codes[feature, np.uintp(held_out[i - shifts[feature]])]
            left = _goes_left(node, codes[feature, row])
            forks[count], donated[count] = position, code
            count += _goes_left(node, code) != left
            position = np.uintp(node.child + 1 - left)
        loss = _loss(nodes[position], examples, row)
        for fork in range(count):
            node = nodes[forks[fork]]
            feature = np.uintp(node.feature)
            if last_parted[feature] < i:  # the path is left at the feature's first fork
                last_parted[feature] = i
                while node.child:
                    code = codes[np.uintp(node.feature), row]
                    code = donated[fork] if np.uintp(node.feature) == feature else code
                    node = nodes[np.uintp(node.child + 1 - _goes_left(node, code))]
                rises[feature] += _loss(node, examples, row) - loss
    return rises


@kernel(inline="always")
def _loss(leaf: np.record, examples: Examples, row: int) -> float:
    guess = np.rint(leaf.average) if examples.classifies else leaf.average
    return (examples.labels[row] != leaf.label) + (examples.amounts[row] - guess) ** 2


@kernel
def _goes_left(node: np.record, code: int) -> bool:
    return node.cut >> code & 1 == 1 if node.low == TEXT else np.uint32(code - node.low) <= node.cut - node.low


@kernel
def _partition(node: np.record, codes: np.ndarray, rows: np.ndarray, spare: np.ndarray) -> int:
    """Put the rows that go left first, keeping their order, and count them."""
    column, left = codes[node.feature], 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uintp(left)] = spare[np.uintp(i - left)] = row
        left += _goes_left(node, column[np.uintp(row)])
    for i in range(left, len(rows)):
        rows[i] = spare[i - left]
    return left


@kernel
def _grow(
    examples: Examples,
    tree: Tree,
    deck: np.ndarray,
    tries: int,
    leaf: int,
    current: int,
    count: int,
    settled: int,
    seed: int,
) -> tuple[int, int, int, int]:
    """Split nodes in order for one slice of work. It can end inside a node, which remembers its best split so far."""
    np.random.seed(seed)
    size, work = len(tree.rows), 0
    samples, items, spare = np.empty(size, SAMPLE), np.empty(size, np.intp), np.empty(size, np.intp)
    totals, left, buckets = np.empty(examples.axes), np.empty(examples.axes), np.empty(2**DIGIT_BITS, np.int32)
    table, order = np.empty((TABLE_CODES, examples.axes + 2)), np.empty(TABLE_CODES, np.intp)
    while current < count and work < SLICE_CELLS:
        node = tree.nodes[current]
        rows = tree.rows[node.start : node.end]
        mixed, luck = _describe(node, rows, tree.weights, examples, samples, totals)
        if not node.drawn:
            node.feature = -1
            node.gain = -ROUNDING * node.impurity  # a split that gains nothing may lead to ones that do
        while mixed and len(rows) >= 2 * leaf and node.drawn < len(deck):
            if node.feature >= 0 and (node.tried >= tries or node.gain >= (1 - ROUNDING) * node.impurity):
                break
            if work >= SLICE_CELLS:
                return current, count, settled, np.random.randint(0, 2**31)
            if tries < len(deck):
                other = np.random.randint(node.drawn, len(deck))
                deck[node.drawn], deck[other] = deck[other], deck[node.drawn]
            feature = deck[node.drawn]
            node.drawn += 1
            work += len(rows) + FEW
            lowest, highest = ROW_MASK, 0
            for i in range(len(rows)):
                code = int(examples.codes[np.uintp(feature), np.uintp(rows[i])])
                items[i] = code << ROW_BITS | i
                lowest, highest = min(lowest, code), max(highest, code)
            if lowest == highest:
                continue
            node.tried += 1
            text, span = examples.text[feature], highest - lowest + 1
            if text or (span <= TABLE_CODES and span * examples.axes <= len(rows)):
                present = _tabulate(items[: len(rows)], samples, lowest, span, table, order)
                _try_table(node, feature, text, table, order[:present], lowest, totals, left, leaf, luck)
            else:
                ordered = _sort(items[: len(rows)], spare[: len(rows)], buckets, lowest, highest)
                _try_sorted(node, feature, ordered, samples, totals, left, leaf)
        if node.feature < 0:
            node.gain = 0
            settled += len(rows)
        else:
            middle = node.start + _partition(node, examples.codes, rows, spare)
            node.child, node.gain = count, max(node.gain, 0.0)
            tree.nodes[count].start, tree.nodes[count].end = node.start, middle
            tree.nodes[count + 1].start, tree.nodes[count + 1].end = middle, node.end
            count += 2
        current += 1
    return current, count, settled, np.random.randint(0, 2**31)


@kernel
def _describe(
    node: np.record, rows: np.ndarray, weights: np.ndarray, examples: Examples, samples: np.ndarray, totals: np.ndarray
) -> tuple[bool, float]:
    """Fill in a node, its samples and its total per label. Say whether it is mixed, and what a random split gains."""
    labels, amounts = examples.labels, examples.amounts
    origin = amounts[rows[0]] if examples.axes == 1 else 0.0  # keeps sums of squares precise
    weight = squared_weight = total = squares = 0.0
    mixed = False
    totals[:] = 0
    for i in range(len(rows)):
        row = np.uintp(rows[i])
        value = weights[row] * (amounts[row] - origin)
        samples[i].label, samples[i].weight, samples[i].value = labels[row], weights[row], value
        totals[labels[row]] += value
        weight += weights[row]
        squared_weight += weights[row] ** 2
        total += weights[row] * amounts[row]
        squares += value * (amounts[row] - origin)
        mixed |= (labels[row] != labels[rows[0]]) | (amounts[row] != amounts[rows[0]])
    node.weight, node.average, node.label = weight, total / weight, totals.argmax()
    node.impurity = squares - _squares(totals) / weight
    return mixed, node.impurity * squared_weight / weight**2


@kernel
def _squares(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += value * value
    return total


@kernel
def _try_sorted(
    node: np.record,
    feature: int,
    items: np.ndarray,
    samples: np.ndarray,
    totals: np.ndarray,
    left: np.ndarray,
    leaf: int,
) -> None:
    """Give the node the best cut between these sorted items, if it beats the node's own."""
    missing = 0
    while not items[missing] >> ROW_BITS:
        missing += 1
    whole, weight, one_axis = _squares(totals), node.weight, len(totals) == 1
    for low in range(2 if missing else 1):
        # The missing rows come first: they go left with the lowest values, or the second time are passed over.
        first, best, cut = missing * low, node.gain + whole / weight, -1
        left_total, left_squares, right_squares, left_weight = 0.0, 0.0, whole, 0.0
        for label in range(len(left)):
            left[label] = 0
        for i in range(first, min(len(items) - 1, len(items) - leaf + first)):
            item = items[np.uintp(i)]
            sample = samples[np.uintp(item & ROW_MASK)]
            if one_axis:
                left_total += sample.value
                left_squares, right_squares = left_total**2, (totals[0] - left_total) ** 2
            else:
                value, before = sample.value, left[sample.label]
                left[sample.label] = before + value
                left_squares += value * (value + 2 * before)
                right_squares += value * (value - 2 * (totals[sample.label] - before))
            left_weight += sample.weight
            allowed = ((item ^ items[np.uintp(i + 1)]) > ROW_MASK) & (i + 1 - first >= leaf)
            score = _explained(left_squares, right_squares, left_weight, weight - left_weight)
            score = min(score, np.inf if allowed else -np.inf)
            cut = i if score > best else cut
            best = max(best, score)
        if cut >= 0:
            node.feature, node.gain = feature, best - whole / weight
            node.low, node.cut = low, _between(items[cut] >> ROW_BITS, items[cut + 1] >> ROW_BITS)


@kernel
def _explained(left_squares: float, right_squares: float, left_weight: float, right_weight: float) -> float:
    return (left_squares * right_weight + right_squares * left_weight) / (left_weight * right_weight)


@kernel
def _between(below: int, above: int) -> int:
    return (below + above) // 2 if below else 0


@kernel
def _tabulate(
    items: np.ndarray, samples: np.ndarray, lowest: int, span: int, table: np.ndarray, order: np.ndarray
) -> int:
    """For each code from `lowest`: its rows, weight and total per label. `order` gets the lines in use; count them."""
    for line in range(span):
        for column in range(table.shape[1]):
            table[line, column] = 0
    for i in range(len(items)):
        at = np.uintp((items[i] >> ROW_BITS) - lowest)
        table[at, 0] += 1
        table[at, 1] += samples[i].weight
        table[at, np.uintp(2 + samples[i].label)] += samples[i].value
    present = 0
    for position in range(span):
        order[present] = position
        present += table[position, 0] > 0
    return present


@kernel
def _try_table(
    node: np.record,
    feature: int,
    text: bool,
    table: np.ndarray,
    order: np.ndarray,
    lowest: int,
    totals: np.ndarray,
    left: np.ndarray,
    leaf: int,
    luck: float,
) -> None:
    """Like `_try_sorted`, for few codes. Each level of a text feature beyond two forfeits what it gains by chance."""
    baseline = _squares(totals) / node.weight + text * (len(order) - 2) * luck
    largest = np.inf
    for attempt in range((TEXT_ORDERS if len(totals) > 1 else 1) if text else 2 - (lowest > 0)):
        if text:
            largest = _order_levels(table, order, totals, largest)
        first, chosen, left_rows, left_weight = 0 if text else attempt, 0, 0.0, 0.0
        for label in range(len(left)):
            left[label] = 0
        for i in range(first, len(order) - 1):
            line, left_squares, right_squares = np.uintp(order[i]), 0.0, 0.0
            chosen |= 1 << (lowest + order[i]) % TEXT_CODES
            left_rows += table[line, 0]
            left_weight += table[line, 1]
            for label in range(len(left)):
                left[label] += table[line, 2 + label]
                left_squares += left[label] ** 2
                right_squares += (totals[label] - left[label]) ** 2
            gain = _explained(left_squares, right_squares, left_weight, node.weight - left_weight) - baseline
            if gain > node.gain and leaf <= left_rows <= node.end - node.start - leaf:
                node.feature, node.gain, node.low = feature, gain, TEXT if text else first
                node.cut = chosen if text else _between(lowest + order[i], lowest + order[i + 1])


@kernel
def _order_levels(table: np.ndarray, order: np.ndarray, totals: np.ndarray, below: float) -> float:
    """Sort the lines by their mean on the axis of the largest total under `below`, and return that total."""
    label, largest = 0, -np.inf
    for other in range(len(totals)):
        size = totals[other] - other / len(totals)  # totals of classes are whole, so this only parts equals
        if largest < size < below:
            label, largest = other, size
    for i in range(1, len(order)):
        line, place = order[i], i
        mean = table[line, 2 + label] / table[line, 1]
        while place and table[order[place - 1], 2 + label] > mean * table[order[place - 1], 1]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = line
    return largest


@kernel
def _sort(items: np.ndarray, spare: np.ndarray, buckets: np.ndarray, lowest: int, highest: int) -> np.ndarray:
    """The items, each a code and a row, in order of code. The result is one of the two arrays."""
    if len(items) <= FEW:  # counting the smaller ones, as short keys in a loop of fixed length, needs no branches
        for i in range(FEW):
            buckets[i] = 2**31 - 1
        for i in range(len(items)):
            buckets[i] = items[i] >> ROW_BITS << FEW_BITS | i
        for i in range(len(items)):
            smaller = np.int32(0)
            for j in range(FEW):
                smaller = np.int32(smaller + (buckets[j] < buckets[i]))
            spare[np.uintp(smaller)] = items[i]
        return spare
    bits = widest = 1
    while (highest - lowest) >> bits:
        bits += 1
    while widest < DIGIT_BITS and 1 << widest < 2 * len(items):
        widest += 1
    passes = -(-bits // widest)
    digit = -(-bits // passes)
    origin, mask = lowest << ROW_BITS, (1 << digit) - 1
    for shift in range(ROW_BITS, ROW_BITS + bits, digit):
        buckets[: mask + 1] = 0
        for item in items:
            buckets[np.uintp((item - origin) >> shift & mask)] += 1
        place = 0
        for bucket in range(mask + 1):
            buckets[bucket], place = place, place + buckets[bucket]
        for item in items:
            slot = np.uintp((item - origin) >> shift & mask)
            place = buckets[slot]
            spare[np.uintp(place)], buckets[slot] = item, place + 1
        items, spare = spare, items
    return items
