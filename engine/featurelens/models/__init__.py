"""The models that score a subset. They differ only in how they predict for a batch of candidates."""

from typing import Literal

from featurelens.models.base import Model
from featurelens.models.boosting import Boosting
from featurelens.models.kernel import Kernel
from featurelens.models.knn import Knn
from featurelens.models.lda import Lda
from featurelens.models.linear import Linear
from featurelens.models.logistic import Logistic
from featurelens.models.ridge import Ridge
from featurelens.models.svm import Svm
from featurelens.models.tree import Tree

ModelName = Literal["logistic", "linear", "lda", "knn", "tree", "svm", "boosting", "ridge", "kernel"]
LINEAR_MODELS = ("logistic", "linear", "lda", "ridge")
MODELS: dict[str, type[Model]] = {
    "logistic": Logistic,
    "linear": Linear,
    "lda": Lda,
    "knn": Knn,
    "tree": Tree,
    "svm": Svm,
    "boosting": Boosting,
    "ridge": Ridge,
    "kernel": Kernel,
}
