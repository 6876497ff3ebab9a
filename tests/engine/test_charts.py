import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurelens.presenting.charts import raster
from featurelens.presenting.charts.axes import equalized, tick_step, tick_text
from featurelens.presenting.charts.kinds import Points
from featurelens.presenting.charts.palette import class_color


def drawn(xy, colors, **parts):
    return raster.rasterize(
        Points(np.array(xy, float), np.array(colors, np.uint8), **parts), (0, 40), (0, 20), 40, 20, 1.0
    )


def test_a_point_is_a_round_dot_in_its_place():
    alpha = drawn([[10, 15]], [[255, 0, 0]])[..., 3] / 255
    rows, columns = np.indices(alpha.shape) + 0.5
    assert (np.average(columns, weights=alpha), np.average(rows, weights=alpha)) == pytest.approx((10, 5))
    assert alpha.sum() == pytest.approx(raster.OPACITY * np.pi * raster.dot_radius(1) ** 2, rel=0.03)


@pytest.mark.parametrize("rows", [4000, raster.CROWD + 2])
def test_no_class_hides_another_but_selected_points_come_to_the_front(rows):
    xy = np.random.default_rng(0).uniform(0, (40, 20), (rows, 2))
    colors = np.repeat([[255, 0, 0], [0, 0, 255]], rows // 2, axis=0)
    red, _, blue, _ = drawn(xy, colors).mean(axis=(0, 1))
    assert red == pytest.approx(blue, rel=0.25)
    red, _, blue, _ = drawn(xy, colors, selected=colors[:, 0] > 0).mean(axis=(0, 1))
    assert red > 10 * blue


def test_forty_classes_have_forty_colours():
    assert len({class_color(position) for position in range(40)}) == 40


@given(st.floats(1e-12, 1e12), st.integers(2, 12), st.integers(-20, 20))
def test_ticks_are_few_enough_and_read_as_their_values(span, most, multiple):
    step = tick_step(span, most)
    assert most / 2.51 <= span / step <= most * (1 + 1e-9)
    assert float(tick_text(multiple * step, step).replace(",", "")) == pytest.approx(multiple * step, rel=1e-9)


@given(st.floats(0.1, 10), st.floats(0.1, 10), st.floats(0.1, 10))
def test_equal_axes_hold_both_ranges_at_one_scale(width, height, aspect):
    x, y = equalized((0, width), (0, height), aspect)
    assert np.ptp(x) / np.ptp(y) == pytest.approx(aspect) and x[1] >= width - 1e-9 and y[1] >= height - 1e-9
