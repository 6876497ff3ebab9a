"""Principal component analysis."""

from dataclasses import dataclass, replace

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.methods.reductions.shared.maps import Projection
from featurelens.methods.reductions.shared.projecting import LinearReduction


@dataclass(frozen=True, kw_only=True)
class Pca(LinearReduction):
    """Finds the directions in which the data varies most.

    Start here: it is fast, it keeps large distances, and each component is a weighted sum of features that you can
    read. For images the components are images too, known for faces as eigenfaces. It cannot unfold a curved shape, and
    the largest variation need not be what separates your classes.

    Paper: Pearson (1901). On lines and planes of closest fit to systems of points in space. Philosophical Magazine.
    """

    title = "PCA"
    position = 10

    def run(self, data: Dataset, progress: Progress) -> Projection:
        return replace(self.projection(data, progress), axis_name="PC")
