"""How to read each chart, for someone who has only the report."""

from featurelens.presenting.charts.kinds import Chart, Grid
from featurelens.presenting.charts.steps import BY_LENGTH

_CAPTIONS = {
    "effects": (
        "Blue is what was observed at each value of a feature. Orange is the model's answer when only that feature "
        "changes. Where blue moves and orange does not, the model credits other features, or finds too little to go on."
    ),
    "coefficients": (
        "Each feature's part in the model, with the others held fixed. The dashed line is no effect. These rows also "
        "chose the features, so the effects are overstated and the intervals are no test of significance."
    ),
    "without": (
        "How much worse the rest of the list scores without a feature. Features that repeat each other lose little, "
        "since each stands in for the other. SE is the standard error."
    ),
    "confusion": "The rows of each actual class, by the class that was predicted. Blue is right, and orange wrong.",
    "confusion-applied": "The new rows of each actual class, by the class that was predicted.",
    "stability": "The selection was repeated on halves of the rows. A long bar is a feature that most halves chose.",
    "steps": "Each bar is the score after a step of the search. The line across them marks the chosen list.",
    "ranking": "The features in the method's order. Those above the line were kept.",
    "trace": "How the score changes with the length of the list. The upright line marks the chosen one.",
    "criteria": "What the search went by. The upright line marks the chosen list.",
    "lasso-paths": "Features enter the model from left to right. Those before the upright line were kept.",
    "splits": "Each box divides its rows by the question at its foot.",
    "rule": "The best single threshold, on the rows from which it was found.",
    "distribution": "How the first feature goes with the target.",
    "correlations": "How far the features repeat each other, from 0 (no correlation) to 1 in size (a perfect one).",
    "pixels": "Where on the image the features lie.",
    "heat-map": "Each column is a row of the data. Similar ones stand together; red is high, and blue low.",
    "volcano": (
        "A dot for each numeric feature: how far the classes differ in its known values, and how strong the evidence "
        "is. Of those with q under 0.05, about one in twenty may be due to chance."
    ),
    "boxes": "Values in each class. A box holds the middle half of the rows; its line is the median.",
    "comparison": "Each method's score at each size. A large dot marks the size that it chose.",
    "map": "A dot for each row. Rows that are alike lie close together.",
    "space": "A dot for each row, in three dimensions.",
    "spectrum": "The share of the data's variance that each component holds, and their running total.",
    "annotations": (
        "The percentage of each component that goes with what else is known of the rows. A star marks one that chance "
        "is unlikely to explain."
    ),
    "axes": "The directions in which the data varies most.",
    "rank-scores": "How well the first components predict the target.",
    "loadings": "The features that weigh most in this component. Blue ones raise it, and orange ones lower it.",
    "eigenfaces": "Every image is close to the mean plus a mixture of these patterns.",
    "reconstructions": "The original images are at the top.",
    "rising-ranks": "Each further component adds detail; k is their number.",
    "loss": "What the method tried to make small, as it went on. A flat end shows that the map had settled.",
    "nearest": "Each line has a new image, its form rebuilt from eigenfaces, and the known images nearest to it.",
}
_OF_CLASSES = (
    "Sensitivity is the share of the class that is found, and precision the share of such predictions that are right. "
    "Lift is how many times commoner the class is among the likeliest rows. Each curve is better the further it lies "
    "above the dashed line. In calibration, dots on the line mean that the predicted chances hold."
)
_OF_LENGTHS = (
    "Each bar scores a length of list, for which the folds chose their own features. It is named after a feature where "
    "most folds added that one. The line marks the chosen list."
)
_OF_AMOUNTS = "A dot for each row. The nearer it lies to the dashed line, the better it was predicted."


def caption(chart: Chart) -> str:
    if isinstance(chart, Grid) and chart.name == "performance":
        return _OF_AMOUNTS if chart.charts[0].name == "predicted" else _OF_CLASSES
    if chart.title == BY_LENGTH:
        return _OF_LENGTHS
    return _CAPTIONS[chart.name.rstrip("-0123456789")]
