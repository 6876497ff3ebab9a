"""Mutual information from counts, in bits."""

import math

import numpy as np
from scipy.special import xlogy

from featurelens.base.threads import kernel

MAX_BINS = 250  # codes are bytes
TILE = 2048
NEGLIGIBLE = 1e-14


def bin_codes(columns: np.ndarray, bins: int, discrete: np.ndarray) -> np.ndarray:
    """Each column cut into at most `bins` bins of about equal counts, numbered from 1, with 0 for missing.

    A column with at most its entry of `discrete` distinct values has a bin for each.
    """
    return _bin_codes(columns, np.sort(columns, axis=1), bins, discrete)


def count_logs(rows: int) -> np.ndarray:
    """n ln n for every count that a table of these rows can hold."""
    counts = np.arange(rows + 1.0)
    return xlogy(counts, counts)


@kernel
def information(codes: np.ndarray, chosen: np.ndarray, other: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Between each chosen row of `codes` and `other`: the information counted, and its mean over all shuffles."""
    rows, width = len(other), 0
    for code in other:
        width = max(width, code + 1)
    other_counts = np.zeros(width, np.intp)
    for code in other:
        other_counts[code] += 1
    shared = logs[rows]
    for other_count in other_counts:
        shared -= logs[other_count]

    found = np.empty((2, len(chosen)))
    table = np.zeros((MAX_BINS + 1) * width, np.int32)
    by_chance = np.zeros(rows + 1)  # by a bin's count; equal bins make most counts repeat
    for j in range(len(chosen)):
        column = codes[chosen[j]]
        for i in range(rows):
            table[np.uintp(column[i] * width + other[i])] += 1
        counted = expected = shared
        cell, unseen = 0, rows
        while unseen:
            count = 0
            for _ in range(width):
                count += table[cell]
                counted += logs[np.uintp(table[cell])]
                table[cell] = 0
                cell += 1
            if count > 1 and not by_chance[count]:
                for other_count in other_counts:
                    by_chance[count] += _expected_log(count, other_count, rows, logs)
            counted -= logs[count]
            expected += by_chance[count] - logs[count]
            unseen -= count
        found[0, j], found[1, j] = counted / (rows * math.log(2)), expected / (rows * math.log(2))
    return found


@kernel
def _expected_log(a: int, b: int, rows: int, logs: np.ndarray) -> float:
    """The mean of n ln n for a cell whose margins are a and b. Its count is hypergeometric: sum out from the mode."""
    mode, rest = (a + 1) * (b + 1) // (rows + 2), rows - a - b
    total, mass = logs[mode], 1.0
    for direction in (1, -1):
        n, weight = mode, 1.0
        while True:
            if direction > 0:
                weight *= (a - n) * (b - n) / ((n + 1) * (rest + n + 1))
            else:
                weight *= n * (rest + n) / ((a - n + 1) * (b - n + 1))
            if weight < NEGLIGIBLE:
                break
            n += direction
            total += weight * logs[n]
            mass += weight
    return total / mass


@kernel
def _bin_codes(columns: np.ndarray, ordered: np.ndarray, bins: int, discrete: np.ndarray) -> np.ndarray:
    codes = np.empty(columns.shape, np.uint8)
    starts, edges = np.empty(columns.shape[1] + 1, np.intp), np.empty(MAX_BINS)
    passed = np.empty(TILE, np.intp)
    for j in range(len(columns)):
        distinct, known, previous = 0, 0, -np.inf
        for value in ordered[j]:
            starts[distinct] = known
            distinct += value > previous
            known += value == value
            previous = value
        starts[distinct] = known

        # Each bin aims at an equal part of the rows still left, so a very common value costs only one bin.
        used, aim = 0, 0.0
        for run in range(distinct):
            if distinct <= discrete[j] or (starts[run] + starts[run + 1]) / 2 > aim:
                edges[used] = ordered[j, starts[run]]
                aim = starts[run] + (known - starts[run]) / max(1, bins - used)
                used += 1

        for start in range(0, columns.shape[1], TILE):
            values, out = columns[j, start : start + TILE], codes[j, start : start + TILE]
            passed[: len(values)] = 0
            for edge in edges[:used]:
                for i in range(len(values)):
                    passed[i] += values[i] >= edge
            for i in range(len(values)):
                out[i] = passed[i]
    return codes
