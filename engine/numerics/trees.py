"""Decision trees with exact splits, grown on rank codes, and what each feature does in them.

Classes and amounts share one criterion: a row stands for its amount placed on the axis of its label, and impurity is
the sum of squares about the mean. With amounts of 1 that is Gini impurity; with one label, squared error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.numerics.threads import kernel

# A node owns a span of the tree's rows. Its children are `child` and `child + 1`, or it is a leaf and `child` is 0.
# Codes from `low` to `cut` go left; for text `low` is TEXT, and `cut` has a bit for each code that goes left.
NODE = np.dtype(
    [(name, np.intp) for name in ("start", "end", "child", "feature", "low", "cut", "drawn", "tried", "label")]
    + [(name, np.float64) for name in ("weight", "mean", "impurity", "gain")]
)
SAMPLE = np.dtype([("label", np.uint32), ("weight", np.float32), ("value", np.float64)])
TEXT = -1
TEXT_CODES = 32
TEXT_ORDERS = 3  # levels are put in order by their share of each of this many of a node's largest classes
SLICE_CELLS = 2_000_000  # values sorted between two looks at Stop
FEW = 40
DIGIT_BITS = 11
ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1


class Examples(NamedTuple):
    """`codes` is features × rows, from 1, with 0 for missing. `text` marks the features whose codes have no order."""

    codes: np.ndarray
    text: np.ndarray
    labels: np.ndarray
    amounts: np.ndarray
    classes: int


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
    rows, spare, means = held_out.copy(), held_out.copy(), np.empty((2, examples.classes))
    spans[0, 1] = len(rows)
    for position in range(len(nodes)):
        node, start, end = nodes[position], spans[position, 0], spans[position, 1]
        if not node.child or start == end:
            continue
        middle = start + _partition(node, examples.codes, rows[start:end], spare)
        spans[node.child, 0], spans[node.child, 1] = start, middle
        spans[node.child + 1, 0], spans[node.child + 1, 1] = middle, end
        means[:] = 0
        for side in range(2):
            child = nodes[node.child + side]
            for row in tree.rows[child.start : child.end]:
                means[side, labels[row]] += tree.weights[row] * amounts[row]
            for label in range(examples.classes):
                means[side, label] /= child.weight
        left, centre = nodes[node.child].weight / node.weight, 0.0
        for label in range(examples.classes):
            centre += (means[0, label] - means[1, label]) * (left * means[0, label] + (1 - left) * means[1, label])
        for i in range(start, end):
            lean = (means[0, labels[rows[i]]] - means[1, labels[rows[i]]]) * amounts[rows[i]] - centre
            gains[position] += lean * ((i < middle) - left)
    return gains


@kernel
def permutation_losses(
    examples: Examples, tree: Tree, held_out: np.ndarray, shifts: np.ndarray, start: int, end: int
) -> np.ndarray:
    """The rise in the summed loss of `held_out[start:end]` when one feature at a time is rotated by its shift.

    The loss is 1 for a wrong class, or the squared error. A row is rerouted only for the features on its own path.
    """
    nodes, codes = tree.nodes, examples.codes
    rises, last_seen = np.zeros(len(codes)), np.full(len(codes), -1)
    forks, donated = np.empty(len(codes) + 1, np.intp), np.empty(len(codes) + 1, np.int32)
    for i in range(start, end):
        row, position, count = held_out[i], 0, 0
        while nodes[position].child:
            node = nodes[position]
            left = _goes_left(node, codes[node.feature, row])
            donor = i + shifts[node.feature]
            code = codes[node.feature, held_out[donor - len(held_out) * (donor >= len(held_out))]]
            parts = (_goes_left(node, code) != left) & (last_seen[node.feature] != i)
            last_seen[node.feature] = i if parts else last_seen[node.feature]
            forks[count], donated[count] = position, code
            count += parts
            position = node.child + 1 - left
        loss = _loss(nodes[position], examples.labels[row], examples.amounts[row])
        for fork in range(count):
            node = nodes[forks[fork]]
            feature = node.feature
            while node.child:
                code = donated[fork] if node.feature == feature else codes[node.feature, row]
                node = nodes[node.child + 1 - _goes_left(node, code)]
            rises[feature] += _loss(node, examples.labels[row], examples.amounts[row]) - loss
    return rises


@kernel
def _loss(leaf: np.record, label: int, amount: float) -> float:
    return (label != leaf.label) + (amount - leaf.mean) ** 2


@kernel
def _goes_left(node: np.record, code: int) -> bool:
    return (node.cut >> code) & 1 == 1 if node.low == TEXT else (node.low <= code) & (code <= node.cut)


@kernel
def _partition(node: np.record, codes: np.ndarray, rows: np.ndarray, spare: np.ndarray) -> int:
    """Put the rows that go left first, keeping their order, and count them."""
    column, left = codes[node.feature], 0
    for i in range(len(rows)):
        row = rows[i]
        rows[left] = spare[i - left] = row
        left += _goes_left(node, column[row])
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
    totals, left, buckets = np.empty(examples.classes), np.empty(examples.classes), np.empty(2**DIGIT_BITS, np.intp)
    while current < count and work < SLICE_CELLS:
        node = tree.nodes[current]
        rows = tree.rows[node.start : node.end]
        mixed, luck = _describe(node, rows, tree.weights, examples, samples, totals)
        if not node.drawn:
            node.feature, node.gain = -1, -1e-9 * node.impurity  # a split that gains nothing may lead to ones that do
        while mixed and len(rows) >= 2 * leaf and node.drawn < len(deck) and (node.tried < tries or node.feature < 0):
            if work >= SLICE_CELLS:
                return current, count, settled, np.random.randint(0, 2**31)
            if tries < len(deck):
                other = np.random.randint(node.drawn, len(deck))
                deck[node.drawn], deck[other] = deck[other], deck[node.drawn]
            feature = deck[node.drawn]
            column, keyed = examples.codes[feature], items[: len(rows)]
            if examples.text[feature]:
                node.tried += _try_text(node, feature, column, rows, samples, totals, left, leaf, luck)
            else:
                node.tried += _try_number(
                    node, feature, column, rows, samples, totals, left, leaf, keyed, spare, buckets
                )
            node.drawn += 1
            work += len(rows) + FEW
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
    origin = amounts[rows[0]] if examples.classes == 1 else 0.0  # keeps sums of squares precise
    weight = squared_weight = total = squares = 0.0
    mixed = False
    totals[:] = 0
    for i, row in enumerate(rows):
        value = weights[row] * (amounts[row] - origin)
        samples[i].label, samples[i].weight, samples[i].value = labels[row], weights[row], value
        totals[labels[row]] += value
        weight += weights[row]
        squared_weight += weights[row] ** 2
        total += weights[row] * amounts[row]
        squares += value * (amounts[row] - origin)
        mixed |= (labels[row] != labels[rows[0]]) | (amounts[row] != amounts[rows[0]])
    node.weight, node.mean, node.label = weight, total / weight, totals.argmax()
    node.impurity = squares - _squares(totals) / weight
    return mixed, node.impurity * squared_weight / weight**2


@kernel
def _squares(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += value * value
    return total


@kernel
def _try_number(
    node: np.record,
    feature: int,
    column: np.ndarray,
    rows: np.ndarray,
    samples: np.ndarray,
    totals: np.ndarray,
    left: np.ndarray,
    leaf: int,
    items: np.ndarray,
    spare: np.ndarray,
    buckets: np.ndarray,
) -> bool:
    """Give the node this feature's best cut if it beats the node's own, and say whether the feature varies there."""
    lowest, highest = ROW_MASK, 0
    for i in range(len(rows)):
        code = np.intp(column[np.uintp(rows[i])])
        items[i] = code << ROW_BITS | i
        lowest, highest = min(lowest, code), max(highest, code)
    if lowest == highest:
        return False
    items = _sort(items, spare[: len(items)], buckets, lowest, highest)
    missing = 0
    while not items[missing] >> ROW_BITS:
        missing += 1

    whole, weight = _squares(totals), node.weight
    for low in range(2 if missing else 1):
        # The missing rows come first: they go left with the lowest values, or the second time are passed over.
        first, best, cut = missing * low, node.gain + whole / weight, -1
        left_squares, right_squares, left_weight = 0.0, whole, 0.0
        left[:] = 0
        for i in range(first, min(len(items) - 1, len(items) - leaf + first)):
            item = items[np.uintp(i)]
            sample = samples[np.uintp(item & ROW_MASK)]
            value, before = sample.value, left[sample.label]
            left[sample.label] = before + value
            left_squares += value * (value + 2 * before)
            right_squares += value * (value - 2 * (totals[sample.label] - before))
            left_weight += sample.weight
            score = left_squares / left_weight + right_squares / (weight - left_weight)
            better = (score > best) & ((item ^ items[np.uintp(i + 1)]) > ROW_MASK) & (i + 1 - first >= leaf)
            best, cut = (score if better else best), (i if better else cut)
        if cut >= 0:
            below, above = items[cut] >> ROW_BITS, items[cut + 1] >> ROW_BITS
            node.feature, node.gain = feature, best - whole / weight
            node.low, node.cut = low, (below + above) // 2 if below else 0
    return True


@kernel
def _try_text(
    node: np.record,
    feature: int,
    column: np.ndarray,
    rows: np.ndarray,
    samples: np.ndarray,
    totals: np.ndarray,
    left: np.ndarray,
    leaf: int,
    luck: float,
) -> bool:
    """The same for a division of levels. Each level beyond two forfeits the gain that it brings by chance."""
    classes = len(totals)
    table = np.zeros((TEXT_CODES, classes + 2))  # per level: each label's total, then the weight and the rows
    for i in range(len(rows)):
        code = np.uintp(column[np.uintp(rows[i])])
        table[code, samples[i].label] += samples[i].value
        table[code, classes] += samples[i].weight
        table[code, classes + 1] += 1
    levels, present = np.empty(TEXT_CODES, np.intp), 0
    for code in range(TEXT_CODES):
        levels[present] = code
        present += table[code, classes] > 0
    if present < 2:
        return False

    sizes, baseline = totals.copy(), _squares(totals) / node.weight + (present - 2) * luck
    for _ in range(TEXT_ORDERS if classes > 2 else 1):
        label = sizes.argmax()
        sizes[label] = -np.inf
        for i in range(1, present):
            for j in range(i, 0, -1):
                a, b = levels[j - 1], levels[j]
                if table[a, label] * table[b, classes] <= table[b, label] * table[a, classes]:
                    break
                levels[j - 1], levels[j] = b, a
        chosen, left_weight, left_rows = 0, 0.0, 0.0
        left[:] = 0
        for code in levels[: present - 1]:
            chosen |= 1 << code
            left_weight += table[code, classes]
            left_rows += table[code, classes + 1]
            gain = -baseline
            for c in range(classes):
                left[c] += table[code, c]
                gain += left[c] ** 2 / left_weight + (totals[c] - left[c]) ** 2 / (node.weight - left_weight)
            if gain > node.gain and leaf <= left_rows <= len(rows) - leaf:
                node.feature, node.gain, node.low, node.cut = feature, gain, TEXT, chosen
    return True


@kernel
def _sort(items: np.ndarray, spare: np.ndarray, buckets: np.ndarray, lowest: int, highest: int) -> np.ndarray:
    """The items, each a code and a row, in order of code. The result is one of the two arrays."""
    if len(items) <= FEW:  # counting smaller items takes no branches, and so beats insertion
        for item in items:
            place = 0
            for i in range(len(items)):
                place += items[i] < item
            spare[place] = item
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
            spare[np.uintp(buckets[slot])] = item
            buckets[slot] += 1
        items, spare = spare, items
    return items
