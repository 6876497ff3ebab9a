"""The compiled steps of ridge-penalised logistic regression. They call one another, so they share a file.

table    columns × rows: the training rows, whose classes are `y`, and then the rows to predict.
used     the table's columns that a model holds. The first is all ones, and its weight is not penalised.
weights  a flat columns × outputs. Two classes have one output, and more have one each.
root     blocks × size × size: for each diagonal block of the Hessian H, the lower-triangular R with RᵀR = H⁻¹. Block b
         covers `weights[b::blocks]`, so one block is the whole Hessian and one per output leaves the classes uncoupled.
room     scratch from `new_room`. Kernels that allocate nothing are quicker to compile.

The solver is L-BFGS in the coordinates that `root` whitens, so its first step is Newton's. A column joins a root by new
rows and leaves it by rotations, which is how one parent model preconditions all of its candidates.
"""

import numpy as np

from featurelens.base.threads import inner_kernel, kernel, lean_kernel

ROWS = 256  # a stretch of rows whose margins stay in the first-level cache
PAIRS = 16  # the steps that L-BFGS remembers
MAX_PASSES = 5000
PACE_MARGIN = 10.0
INTERCEPT_RIDGE = 1e-4  # in the Hessian alone, which is singular along the sum of several classes' intercepts

# The memory of a descent has a row for each remembered step and gradient change, and then these.
_ANCHOR, _SLOPES, _STEP, _SPARE, _STATE = range(2 * PAIRS, 2 * PAIRS + 5)
_LOSS, _GAIN, _GOAL, _KEPT, _AGE, _SCALE, _PRODUCTS = range(7)
_SHARES = _PRODUCTS + PAIRS
_ROUNDER = 2.0**52 + 1023

_FAST = {"reassoc", "contract", "nsz", "nnan", "arcp"}
_fast = kernel(fastmath=_FAST)
_lean = lean_kernel(fastmath=_FAST)
_inner = inner_kernel(fastmath=_FAST)
# A kernel compiles all that it calls once more. These call much and do little, so they become part of their caller.
_merged = kernel(inline="always")


def new_room(outputs: int, size: int = 0) -> np.ndarray:
    """For one thread's pass over the rows, and for a root whose blocks have this size."""
    return np.empty(max((outputs + 2) * ROWS, size))


_new_room = _merged(new_room)


@inner_kernel(fastmath={"contract", "nnan", "nsz"})  # reordering would cancel the rounder
def _exp(values: np.ndarray) -> None:
    """In place, for values up to 0, to 13 digits. Unlike a call to the library's, it runs on vector instructions."""
    for i in range(len(values)):
        x = max(values[i], -100.0)
        shifted = x * 1.4426950408889634 + _ROUNDER  # whose last bits are the exponent of the nearest power of 2
        r = x - (shifted - _ROUNDER) * 0.6931471805599453
        s = r * r
        q = s * s
        low = (1 + r) + s * (1 / 2 + r * (1 / 6))
        middle = (1 / 24 + r * (1 / 120)) + s * (1 / 720 + r * (1 / 5040))
        high = (1 / 40320 + r * (1 / 362880)) + s * (1 / 3628800)
        values[i] = (low + q * (middle + q * high)) * np.int64(np.float64(shifted).view(np.int64) << 52).view(
            np.float64
        )


@_inner
def _margins(table: np.ndarray, used: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray) -> None:
    """Outputs × rows, for the rows from `start`. Four columns at a time share each load and store."""
    outputs, rows = out.shape
    for k in range(outputs):
        for i in range(rows):
            out[k, i] = weights[k]
    last = len(used) - 1
    for j in range(1, last + 1, 4):
        a, b = table[used[j], start:], table[used[min(j + 1, last)], start:]
        c, d = table[used[min(j + 2, last)], start:], table[used[min(j + 3, last)], start:]
        for k in range(outputs):
            wa = weights[j * outputs + k]
            wb = weights[(j + 1) * outputs + k] if j + 1 <= last else 0.0
            wc = weights[(j + 2) * outputs + k] if j + 2 <= last else 0.0
            wd = weights[(j + 3) * outputs + k] if j + 3 <= last else 0.0
            for i in range(rows):
                out[k, i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]


@_inner
def _add_products(
    table: np.ndarray, used: np.ndarray, start: int, vectors: np.ndarray, stride: int, out: np.ndarray
) -> None:
    """Add the product of column j and vector k, over the rows from `start`, to `out[j * stride + k]`."""
    last = len(used) - 1
    for j in range(0, last + 1, 4):
        a, b = table[used[j], start:], table[used[min(j + 1, last)], start:]
        c, d = table[used[min(j + 2, last)], start:], table[used[min(j + 3, last)], start:]
        for k in range(len(vectors)):
            sa = sb = sc = sd = 0.0
            for i in range(vectors.shape[1]):
                value = vectors[k, i]
                sa, sb, sc, sd = sa + value * a[i], sb + value * b[i], sc + value * c[i], sd + value * d[i]
            out[j * stride + k] += sa
            if j + 1 <= last:
                out[(j + 1) * stride + k] += sb
            if j + 2 <= last:
                out[(j + 2) * stride + k] += sc
            if j + 3 <= last:
                out[(j + 3) * stride + k] += sd


@_fast
def column_products(table: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Columns × vectors. For so few vectors, BLAS would spend most of its time on copying the table."""
    out = np.zeros(len(table) * len(vectors))
    _add_products(table, np.arange(len(table)), np.intp(0), vectors, len(vectors), out)
    return out.reshape(len(table), len(vectors))


@_inner
def _residuals(margins: np.ndarray, y: np.ndarray, start: int, chances: np.ndarray, spare: np.ndarray) -> float:
    """Turn margins into residuals, store the probabilities and return the loss, taking logarithms of products."""
    outputs, rows = margins.shape
    labels, loss = y[start:], 0.0
    if outputs == 1:
        product, chance = 1.0, chances[0, start:]
        for i in range(rows):
            spare[i] = -abs(margins[0, i])
        _exp(spare[:rows])
        for i in range(rows):
            margin, odds = margins[0, i], spare[i]
            p = (1.0 if margin > 0 else odds) / (1 + odds)
            product *= 1 + odds
            loss += max(margin, 0.0) - labels[i] * margin
            chance[i], margins[0, i] = p, p - labels[i]
        return loss + np.log(product)
    top, total = spare[:rows], spare[rows:]
    for i in range(rows):
        top[i], total[i] = margins[0, i], 0.0
    for k in range(1, outputs):
        for i in range(rows):
            top[i] = max(top[i], margins[k, i])
    for k in range(outputs):
        for i in range(rows):
            margins[k, i] = margin = margins[k, i] - top[i]
            loss -= margin if labels[i] == k else 0.0
        _exp(margins[k])
        for i in range(rows):
            total[i] += margins[k, i]
    for first in range(0, rows, 64):  # few enough rows not to overflow
        product, part = 1.0, total[first : min(first + 64, rows)]
        for i in range(len(part)):
            product *= part[i]
            part[i] = 1 / part[i]
        loss += np.log(product)
    for k in range(outputs):
        chance = chances[k, start:]
        for i in range(rows):
            chance[i] = p = margins[k, i] * total[i]
            margins[k, i] = p - (1.0 if labels[i] == k else 0.0)
    return loss


@_lean
def evaluate(
    table: np.ndarray,
    y: np.ndarray,
    used: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    gradient: np.ndarray,
    first_row: int,
    room: np.ndarray,
) -> float:
    """The loss of the rows from `first_row` to the end of `y`, with the penalty if they start at 0.

    Its gradient and the probabilities, outputs × rows, are stored.
    """
    outputs, loss = len(chances), 0.0
    for p in range(len(weights)):
        gradient[p] = weights[p] if p >= outputs and not first_row else 0.0
        loss += gradient[p] ** 2 / 2
    for start in range(first_row, len(y), ROWS):
        rows = min(ROWS, len(y) - start)
        margins = room[: outputs * rows].reshape(outputs, rows)
        _margins(table, used, weights, start, margins)
        loss += _residuals(margins, y, start, chances, room[outputs * rows :])
        _add_products(table, used, start, margins, outputs, gradient)
    return loss


@_inner
def _multiply(root: np.ndarray, block: int, size: int, vector: np.ndarray, out: np.ndarray) -> None:
    """R times a vector, for the first `size` rows of a block."""
    for p in range(size):
        total = 0.0
        for q in range(p + 1):
            total += root[block, p, q] * vector[q]
        out[p] = total


@_inner
def _multiply_back(root: np.ndarray, block: int, size: int, vector: np.ndarray, out: np.ndarray) -> None:
    """Rᵀ times a vector."""
    for p in range(size):
        out[p], value = 0.0, vector[p]
        for q in range(p + 1):
            out[q] += root[block, p, q] * value


@_inner
def _dot(a: np.ndarray, b: np.ndarray, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


@_lean
def hessian_rows(
    table: np.ndarray,
    used: np.ndarray,
    first: int,
    chances: np.ndarray,
    root: np.ndarray,
    first_row: int,
    n: int,
    room: np.ndarray,
) -> None:
    """Set the root's rows for the columns from `used[first]` on to the Hessian's, over the rows `first_row` to n."""
    outputs = len(chances)
    width = outputs // len(root)
    for block in range(len(root)):
        for p in range(first * width, len(used) * width):
            for q in range(root.shape[2]):
                root[block, p, q] = 0.0
    for start in range(first_row, n, ROWS):
        rows = min(ROWS, n - start)
        vectors = room[: width * rows].reshape(width, rows)
        for j in range(first, len(used)):
            column = table[used[j], start:]
            for k in range(outputs):
                block, place = k // width, k % width
                own = chances[k, start:]
                for other in range(place + 1):
                    rival, same = chances[k - place + other, start:], 1.0 if other == place else 0.0
                    for i in range(rows):
                        vectors[other, i] = column[i] * own[i] * (same - rival[i])
                _add_products(table, used[: j + 1], start, vectors[: place + 1], width, root[block, j * width + place])


@_lean
def factor(root: np.ndarray, first: int, columns: int, outputs: int, room: np.ndarray) -> None:
    """Turn the Hessian's rows for the columns from `first` on into the root's."""
    width = outputs // len(root)
    for block in range(len(root)):
        for p in range(first * width, columns * width):
            place, row = p % width, root[block, p]
            for other in range(place + 1, width):  # the Hessian is symmetric in the two classes as well
                for q in range(0, p - place, width):
                    row[q + other] = root[block, p - place + other, q + place]
            _multiply(root, block, p, row, room)
            scale = 1 / np.sqrt(max(row[p] - _dot(room, room, p), 0.0) + (1.0 if p >= width else INTERCEPT_RIDGE))
            _multiply_back(root, block, p, room, row)
            for q in range(p):
                row[q] *= -scale
            row[p] = scale


@_inner
def _drop(root: np.ndarray, block: int, size: int, gone: int, weights: np.ndarray, carried: np.ndarray) -> None:
    """Take one weight out of a block, and move the others to make up for it as the Hessian advises."""
    for q in range(size):
        carried[q] = root[block, gone, q] if q <= gone else 0.0
    for p in range(gone + 1, size):
        row, above = root[block, p], root[block, p - 1]
        length = np.sqrt(carried[gone] ** 2 + row[gone] ** 2)
        cosine, sine = carried[gone] / length, row[gone] / length
        for q in range(p + 1):
            row[q], carried[q] = cosine * row[q] - sine * carried[q], cosine * carried[q] + sine * row[q]
        for q in range(p):
            above[q] = row[q] if q < gone else row[q + 1]
    blocks = len(root)
    shift = weights[gone * blocks + block] / carried[gone]
    for q in range(size - 1):
        source = q + (q >= gone)
        weights[q * blocks + block] = weights[source * blocks + block] - shift * carried[source]


@kernel
def new_memory(size: int, goal: float) -> np.ndarray:
    """What a descent over up to `size` weights remembers between passes. It ends with under `goal` left to gain."""
    memory = np.empty((_STATE + 1, max(size, _SHARES + PAIRS)))
    memory[_STATE, _AGE], memory[_STATE, _GOAL] = 0, goal
    return memory


@_lean
def forget_if_stale(memory: np.ndarray, loss: float, patience: int) -> bool:
    """Whether the root has served `patience` steps and should be made anew here. The descent then starts afresh."""
    stale = memory[_STATE, _AGE] >= patience and loss <= memory[_STATE, _LOSS]
    if stale:
        memory[_STATE, _AGE] = 0
    return stale


@_inner
def _centre(weights: np.ndarray, outputs: int) -> None:
    """A shift common to all classes changes no probability, so the penalty is least without one."""
    for first in range(0, len(weights) if outputs > 1 else 0, outputs):
        mean = 0.0
        for k in range(outputs):
            mean += weights[first + k] / outputs
        for k in range(outputs):
            weights[first + k] -= mean


@_lean
def advance(
    weights: np.ndarray, loss: float, gradient: np.ndarray, root: np.ndarray, memory: np.ndarray, outputs: int, n: int
) -> bool:
    """Move the weights on, given their loss and gradient, which is overwritten. True once they are at the optimum."""
    size, blocks = len(weights), len(root)
    anchor, slopes, step, spare, state = memory[_ANCHOR], memory[_SLOPES], memory[_STEP], memory[_SPARE], memory[_STATE]
    if not state[_AGE]:
        state[_KEPT], state[_SCALE] = 0, 1.0
    elif loss > state[_LOSS] - 1e-4 * state[_GAIN] + 1e-11 * n:  # the step went too far, beyond any rounding error
        shrink = min(max(state[_GAIN] / (2 * (loss - state[_LOSS] + state[_GAIN])), 0.1), 0.5)
        state[_GAIN] *= shrink
        for p in range(size):
            step[p] *= shrink
            weights[p] = anchor[p] + shrink * (weights[p] - anchor[p])
        return False

    span = size // blocks
    for block in range(blocks):
        for p in range(span):
            anchor[p] = gradient[p * blocks + block]
        _multiply(root, block, span, anchor, spare[block * span :])
    kept = int(state[_KEPT])
    if state[_AGE]:
        product = square = 0.0
        for p in range(size):
            product += step[p] * (spare[p] - slopes[p])
            square += (spare[p] - slopes[p]) ** 2
        if product > 0:
            slot = kept % PAIRS
            past, change = memory[slot], memory[PAIRS + slot]
            for p in range(size):
                past[p], change[p] = step[p], spare[p] - slopes[p]
            state[_PRODUCTS + slot], state[_SCALE] = 1 / product, product / square
            kept += 1

    for p in range(size):
        slopes[p], step[p] = spare[p], -spare[p]
    oldest = max(kept - PAIRS, 0)
    for pair in range(kept - 1, oldest - 1, -1):
        slot = pair % PAIRS
        state[_SHARES + slot] = share = _dot(memory[slot], step, size) * state[_PRODUCTS + slot]
        for p in range(size):
            step[p] -= share * memory[PAIRS + slot, p]
    for p in range(size):
        step[p] *= state[_SCALE]
    for pair in range(oldest, kept):
        slot = pair % PAIRS
        share = state[_SHARES + slot] - _dot(memory[PAIRS + slot], step, size) * state[_PRODUCTS + slot]
        for p in range(size):
            step[p] += share * memory[slot, p]

    for block in range(blocks):
        _multiply_back(root, block, span, step[block * span :], spare)
        for p in range(span):
            gradient[p * blocks + block] = spare[p]
    _centre(gradient, outputs)
    for p in range(size):
        anchor[p] = weights[p]
        weights[p] += gradient[p]
    gain = -_dot(slopes, step, size)
    # What this step leaves is judged by how the last one did, with a margin.
    left = gain * min(PACE_MARGIN * gain / state[_GAIN], 1.0) if state[_AGE] else gain
    state[_LOSS], state[_GAIN], state[_KEPT], state[_AGE] = loss, gain, kept, state[_AGE] + 1
    return left < state[_GOAL]


@_merged
def _descend(
    table: np.ndarray,
    y: np.ndarray,
    used: np.ndarray,
    weights: np.ndarray,
    loss: float,
    gradient: np.ndarray,
    chances: np.ndarray,
    root: np.ndarray,
    memory: np.ndarray,
    patience: int,
    room: np.ndarray,
) -> None:
    """Move the weights to the optimum, given their loss and gradient."""
    memory[_STATE, _AGE] = 0
    for _ in range(MAX_PASSES):
        if advance(weights, loss, gradient, root, memory, len(chances), len(y)):
            break
        loss = evaluate(table, y, used, weights, chances, gradient, np.intp(0), room)
        if forget_if_stale(memory, loss, patience):
            hessian_rows(table, used, np.intp(0), chances, root, np.intp(0), len(y), room)
            factor(root, np.intp(0), len(used), len(chances), room)


@lean_kernel
def predict(table: np.ndarray, n: int, used: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Classes × the rows after the first n. With two classes the first one's row is left as it is, which must be 0."""
    _margins(table, used, weights, n, out[len(out) - len(weights) // len(used) :])


@_merged
def branch(
    table: np.ndarray,
    used: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    root: np.ndarray,
    first: int,
    count: int,
    new_root: np.ndarray,
    room: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A candidate's columns, starting weights and root, from those of its parent.

    It lacks the `count` columns of the table from `first` if the parent uses them, and gains them otherwise.
    With a `count` of 0 it has the parent's columns.
    """
    outputs, blocks, size = len(chances), len(root), root.shape[1]
    new_used, new_weights = np.empty(len(used) + count, np.intp), np.empty(len(weights) + count * outputs)
    for block in range(blocks):
        for p in range(size):
            for q in range(p + 1):
                new_root[block, p, q] = root[block, p, q]
    for p in range(len(new_weights)):
        new_weights[p] = weights[p] if p < len(weights) else 0.0
    kept = place = 0
    for j in range(len(used)):
        if used[j] == first:
            place = j
        if not first <= used[j] < first + count:
            new_used[kept] = used[j]
            kept += 1
    if not place:
        for j in range(count):
            new_used[kept + j] = first + j
        hessian_rows(table, new_used, len(used), chances, new_root, np.intp(0), chances.shape[1], room)
        factor(new_root, len(used), len(new_used), outputs, room)
        return new_used, new_weights
    width = outputs // blocks
    for block in range(blocks):
        for done in range(count * width):
            _drop(new_root, block, size - done, place * width, new_weights, room)
    _centre(new_weights[: kept * outputs], outputs)
    return new_used[:kept], new_weights[: kept * outputs]


@kernel
def predict_candidates(
    table: np.ndarray,
    y: np.ndarray,
    used: np.ndarray,
    weights: np.ndarray,
    loss: float,
    chances: np.ndarray,
    root: np.ndarray,
    firsts: np.ndarray,
    counts: np.ndarray,
    patience: int,
    goal: float,
    found: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fit each `branch` of a fitted parent, and predict. No candidate affects another, so twins tie exactly."""
    outputs, n, widest = len(chances), len(y), 0
    for count in counts:
        widest = max(widest, count)
    most = len(weights) + widest * outputs
    new_root, new_chances = np.empty((len(root), most // len(root), most // len(root))), np.empty((outputs, n))
    memory, gradients, residuals = new_memory(most, goal), np.empty(most), np.empty((outputs, n))
    room = _new_room(outputs, most)
    for k in range(outputs):
        for i in range(n):
            residuals[k, i] = chances[k, i] - (y[i] == (k if outputs > 1 else 1))
    for c in range(len(firsts)):
        new_used, new_weights = branch(table, used, weights, chances, root, firsts[c], counts[c], new_root, room)
        gradient, start = gradients[: len(new_weights)], loss
        if len(new_used) > len(used):  # it starts at the parent's optimum, so only its new columns have a gradient
            for p in range(len(gradient)):
                gradient[p] = 0.0
            _add_products(table, new_used[len(used) :], np.intp(0), residuals, outputs, gradient[len(weights) :])
        else:
            start = evaluate(table, y, new_used, new_weights, new_chances, gradient, np.intp(0), room)
        _descend(table, y, new_used, new_weights, start, gradient, new_chances, new_root, memory, patience, room)
        predict(table, n, new_used, new_weights, out[c])
        for p in range(min(len(new_weights), found.shape[1])):
            found[c, p] = new_weights[p]
