from dataclasses import dataclass

from featurelens.methods.wrappers.shared.stepwise import Stepwise


@dataclass(frozen=True, kw_only=True)
class Backward(Stepwise):
    """Starts with all features and removes, step by step, the one that the model misses least.

    Each feature is judged in the company of the others, so those that help only together can survive. It is slower than
    forward selection, and its first steps say little where there are more features than rows. The scores along the path
    flatter the subset, since they chose it; trust the score on unseen rows.

    Paper: Marill and Green (1963). On the effectiveness of receptors in recognition systems. IEEE Transactions on
    Information Theory.
    """

    title = "Backward elimination"
    position = 2
    forward = False
