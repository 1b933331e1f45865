"""What is drawn over each cell is what the file says of that cell."""

import itertools

import numpy as np
import pytest
import xarray as xr
from matplotlib.colors import LogNorm

import sgdphase
from sgdphase import regions
from sgdphase.colouring import colouring
from sgdphase.ruler import Ruler
from sgdphase.style import SHARE_COLOURS, VALUE_COLOURS


def covers(path, points):
    """By the even-odd rule, so that holes count as outside."""
    loops = path.to_polygons()
    return sum(type(path)(loop).contains_points(points) * 1 for loop in loops) % 2 == 1


def cells_under(ax, region, result, x, y):
    """Which cell centres the region's patch covers on the screen, indexed (y, x)."""
    centres = np.stack(np.meshgrid(result[x], result[y]), axis=-1)
    for patch in ax.patches:
        if patch.get_gid() == region.label:
            on_screen = patch.get_transform().transform_path(patch.get_path())
            points = ax.transData.transform(centres.reshape(-1, 2))
            return covers(on_screen, points).reshape(centres.shape[:2])
    return np.zeros(centres.shape[:2], dtype=bool)


@pytest.mark.parametrize(
    ("name", "x", "y", "at"),
    [
        ("full", "N", "eta", {"r": 0.5, "depth": 2}),
        ("full", "eta", "N", {"r": 0.25, "depth": 3}),
        ("full", "depth", "eta", {"r": 0.5, "N": 8}),
        ("full", "N", "r", {"eta": 1e-4, "depth": 2}),
        ("constants", "N", "eta", {"r": 0.5, "depth": 2}),
        ("sharpness", "N", "eta", {"r": 0.5, "depth": 3}),
    ],
)
def test_regions_cover_exactly_the_cells_with_their_verdict(file_of, ax, name, x, y, at):
    result = sgdphase.open(file_of(name)).sel(gamma=1, **at)
    assert sgdphase.plot_diagram(result, ax, x=x, y=y) is ax
    proved = result.theorem4 == 1
    assert proved.any()
    assert not proved.all()
    for region, expected in [
        (regions.PROVED, proved),
        (regions.PAPER, result.theorem4_paper == 1),
        (regions.UNDECIDED, result.theorem4 == -1),
        (regions.INSIDE, 2 * result.n_converged_inside > result.n_paths),
    ]:
        drawn = cells_under(ax, region, result, x, y)
        np.testing.assert_array_equal(drawn, expected.transpose(y, x), region.label)


def test_colour_is_the_share_that_converges_inside(file_of, ax):
    result = sgdphase.open(file_of("full")).sel(gamma=1, r=0.5, depth=2)
    sgdphase.plot_diagram(result, ax)
    share = (result.n_converged_inside / 16).transpose("eta", "N")
    np.testing.assert_array_equal(ax.collections[0].get_array(), share)
    (critical,) = (line for line in ax.lines if "critical" in line.get_label())
    np.testing.assert_allclose(critical.get_ydata(), result.eta_critical.where(lambda e: e > 0))


def test_unfinished_cells_are_marked_and_have_no_colour(partial_file, ax):
    result = sgdphase.open(partial_file).sel(gamma=1, r=0.5, depth=2)
    sgdphase.plot_diagram(result, ax)
    last_column = np.tile([False, False, False, True], (11, 1))
    np.testing.assert_array_equal(cells_under(ax, regions.MISSING, result, "N", "eta"), last_column)
    np.testing.assert_array_equal(ax.collections[0].get_array().mask, last_column)
    assert not cells_under(ax, regions.PROVED, result, "N", "eta")[:, -1].any()


def test_sgd_too_slow_to_run_is_not_shown_as_failing(file_of, ax):
    result = sgdphase.open(file_of("sgd")).squeeze()
    sgdphase.plot_diagram(result, ax)
    assert cells_under(ax, regions.NOT_SIMULATED, result, "N", "eta")[0].all()
    assert not cells_under(ax, regions.LOST, result, "N", "eta")[0].any()


def test_a_violation_is_marked(file_of, ax):
    result = sgdphase.open(file_of("full")).sel(gamma=1, r=0.5, depth=2).load()
    result.violation.loc[{"eta": 1e-6, "N": 8}] = 1
    sgdphase.plot_diagram(result, ax)
    (marks,) = (line for line in ax.lines if "violates" in line.get_label())
    assert marks.get_xydata().tolist() == [[8, 1e-6]]


def test_every_variable_has_a_colour_wherever_it_has_a_value(partial_file):
    result = sgdphase.open(partial_file).load()
    for name in sgdphase.result.variables(result):
        colours = colouring([result], name)
        values = sgdphase.result.read(result, name).values.ravel()
        opacity = colours.colours(colours.norm(np.ma.masked_invalid(colours.within_reach(values))))
        np.testing.assert_array_equal(opacity[:, 3] == 0, np.isnan(values), name)


def test_a_map_uses_the_axes_of_its_variable_and_a_log_scale_for_decades(file_of, ax):
    result = sgdphase.open(file_of("full")).sel(depth=3)
    sgdphase.plot_map(result, "a_min_upper", ax)
    mesh = ax.collections[0]
    assert isinstance(mesh.norm, LogNorm)
    np.testing.assert_array_equal(
        mesh.get_array(), result.A_min_upper.squeeze().transpose("N", "r")
    )


def test_outlines_enclose_random_sets_of_cells():
    random = np.random.default_rng(1)
    for rows, columns in itertools.product((1, 2, 7), repeat=2):
        cells = random.random((rows, columns)) < 0.6
        cells[0, 0] = True
        x, y = (np.cumsum(random.random(count + 1) + 0.1) for count in (columns, rows))
        centres = np.stack(np.meshgrid(x[:-1] + 0.05, y[:-1] + 0.05), axis=-1).reshape(-1, 2)
        np.testing.assert_array_equal(covers(regions.outline(cells, x, y), centres), cells.ravel())


@pytest.mark.parametrize(
    ("values", "logarithmic"),
    [
        ([0, 1e-9, 1e-6, 1e-3], True),
        ([1, 2, 4, 8, 32], True),
        (np.geomspace(1.1, 1.9, 30), True),
        (np.geomspace(1e-30, 1, 500), True),
        (np.linspace(0, 1, 11), False),
        ([0, 1e-3], False),
        ([0], False),
        ([3.7], False),
    ],
)
def test_a_ruler_gives_each_value_its_own_cell(values, logarithmic):
    ruler = Ruler(xr.Dataset(coords={"eta": values}), "eta")
    assert ruler.logarithmic == logarithmic
    edges, centres, ticks = map(ruler.place, (ruler.edges, ruler.values, ruler.ticks()))
    assert np.all((edges[:-1] < centres) & (centres < edges[1:]))
    assert min(2, len(values)) <= len(ticks) <= 8
    assert np.all((ticks >= 0) & (ticks <= 1))
    assert np.all(np.diff(ticks) > 0.08)


@pytest.mark.parametrize("colours", [SHARE_COLOURS, VALUE_COLOURS])
def test_colour_maps_survive_grey_print(colours):
    luminance = colours(np.linspace(0, 1, 32))[:, :3] ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert np.all(np.diff(luminance) > 0)
    assert luminance[-1] > 20 * luminance[0]
