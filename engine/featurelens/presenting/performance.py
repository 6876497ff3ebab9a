"""The part of a report that tells how well a model predicts: unseen rows, or those beside the rows of another file."""

from featurelens.presenting import plain_words
from featurelens.presenting.blocks import Block, Paragraph, Table
from featurelens.presenting.charts import performance
from featurelens.presenting.charts.performance import Sets, Threshold

MOST_CLASSES_LISTED = 12


def performance_blocks(sets: Sets, threshold: Threshold | None, logged: bool) -> list[Block]:
    """What is said of single classes is of the last set. With `logged`, the model saw the target's logarithm."""
    last = sets[-1]
    scale = f" The scores are those of the logarithm of {last.target}." if logged else ""
    blocks: list[Block] = [Table.of(performance.metric_table(sets, threshold), f"Ranges are 95% intervals.{scale}")]
    curves, *matrices = performance.charts(sets, threshold)
    if len(sets) == 1:
        blocks.append(Paragraph(plain_words.meanings(list(last.scores)), "soft"))
    if len(last.classes) > 2:
        caption = f"{last.label} by class{performance.at_usual('accuracy', threshold)}, the hardest first."
        blocks.append(Table.of(performance.class_table(last), caption, MOST_CLASSES_LISTED))
    if len(last.classes) <= 2 or threshold:  # of more classes, the curves of one that nobody chose would mislead
        blocks.append(curves)
    if threshold:
        blocks.append(Paragraph(plain_words.at_threshold(last, threshold)))
    return [*blocks, *matrices[-1:]]
