from dataclasses import dataclass

from featurelens.methods.wrappers.shared.stepwise import Stepwise


@dataclass(frozen=True, kw_only=True)
class Forward(Stepwise):
    """Starts with no features and adds, step by step, the one that improves the model most.

    A good first choice when a few features should be enough: it passes over those that repeat what it already has. It
    can miss features that help only together, which backward elimination and exhaustive search find. The scores along
    the path flatter the subset, since they chose it; trust the score on unseen rows.

    Paper: Whitney (1971). A direct method of nonparametric measurement selection. IEEE Transactions on Computers.
    """

    title = "Forward selection"
    position = 1
    forward = True
