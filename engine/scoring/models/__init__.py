"""The models that score a subset. They differ only in how they predict for a batch of candidates."""

from typing import Literal

from engine.scoring.models.base import Model
from engine.scoring.models.knn import Knn
from engine.scoring.models.lda import Lda
from engine.scoring.models.linear import Linear
from engine.scoring.models.logistic import Logistic
from engine.scoring.models.svm import Svm
from engine.scoring.models.tree import Tree

ModelName = Literal["logistic", "linear", "lda", "knn", "tree", "svm"]
LINEAR_MODELS = ("logistic", "linear", "lda")
MODELS: dict[str, type[Model]] = {
    "logistic": Logistic,
    "linear": Linear,
    "lda": Lda,
    "knn": Knn,
    "tree": Tree,
    "svm": Svm,
}
