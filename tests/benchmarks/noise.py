"""Pure noise, 60 × 2,000 with balanced labels, over twenty seeds: the honest accuracy must average 0.5 ± 0.05."""

import re

import numpy as np

from featurelens.base.progress import Progress
from featurelens.methods import catalog
from featurelens.runs import nested
from featurelens.runs.running import prepare
from featurelens.scoring.validation import CrossValidation
from tests.benchmarks.measuring import heading, line
from tests.data import dataset


def main(only):
    heading("Method", "Selecting first, validating after", "FeatureLens's headline")
    failures = 0
    for id in filter(re.compile(only).search, ("forward", "svm_rfe", "mrmr", "mutual_information")):
        naive, honest = [], []
        for seed in range(20):
            data = dataset(np.random.default_rng(seed).normal(size=(60, 2000)), np.arange(60) % 2)
            method = prepare(catalog.find(id)(), data)
            scoring = method.scoring(data)
            shown = method.run(data, Progress())
            naive.append(CrossValidation(data, scoring, Progress()).subsets([shown.selected]).mean())
            honest.append(nested.verify(method, shown, data, scoring, Progress(), contending=True).honest.mean())
        line(method.title, f"{np.mean(naive):.1%}", f"{np.mean(honest):.1%}")
        failures += abs(np.mean(honest) - 0.5) > 0.05
    return int(failures > 0)
