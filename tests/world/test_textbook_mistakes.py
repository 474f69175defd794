"""Slips that printed listings of this method make. Each test fails on one of them."""

import pytest

from .examples import box, cast, pairs_of, pick_centre, sphere, world_of


@pytest.mark.parametrize("unit", [0.01, 1, 100])
@pytest.mark.parametrize(("apart", "collide"), [(2.99, True), (3.01, False)])
def test_spheres_collide_within_the_sum_of_their_radii_with_no_further_factor(unit, apart, collide):
    # On a diagonal, where their bounding boxes overlap either way.
    position = [apart * unit * share for share in (1 / 3, 2 / 3, 2 / 3)]
    assert bool(pairs_of(sphere(1, radius=unit), sphere(2, position, 2 * unit))) == collide


def test_spheres_that_just_touch_collide():
    assert pairs_of(sphere(1, radius=2), sphere(2, (3, 4, 0), 3)) == [[1, 2]]


def test_the_quadratic_takes_origin_minus_centre_and_not_the_reverse():
    world = world_of(sphere("ahead", (1, 2, 13)), sphere("behind", (1, 2, -2)))
    assert cast(world, (1, 2, 3)) == ("ahead", 9)


@pytest.mark.parametrize("length", [1e-6, 0.5, 7, 1e6])
def test_the_quadratic_does_not_assume_a_unit_direction(length):
    world = world_of(sphere(1, (3, 0, 10), 5))
    assert cast(world, direction=(0, 0, length)) == (1, 6)


@pytest.mark.parametrize("depths", [(5, 10, 15), (15, 5, 10), (10, 15, 5)])
def test_the_hit_is_the_nearest_and_not_the_first_found(depths):
    world = world_of(*(sphere(key, (0, 0, z)) for key, z in enumerate(depths)), domain_size=100)
    assert pick_centre(world).id == depths.index(5)


def test_the_hit_is_the_nearest_surface_and_not_the_nearest_centre():
    assert pick_centre(world_of(sphere(1, (0, 0, 10)), sphere(2, (0, 0, 20), 15))).id == 2


@pytest.mark.parametrize("domain_size", [0.5, 2, 8])
def test_the_hit_is_not_taken_from_one_domain_only(domain_size):
    # The slanted plank lies in the first domains on the way, but the ray meets it only at z = 30.
    plank = box("plank", (0, 0, 30), (0.01, 1, 30), rotation=(0, 0.01, 0, 1))
    world = world_of(plank, sphere("ball", (0, 0, 21)), domain_size=domain_size)
    assert cast(world) == ("ball", 20)
    assert cast(world, exclude=["ball"])[0] == "plank"


def test_pairs_are_found_across_the_corner_of_a_domain():
    assert pairs_of(sphere(1, [-0.5] * 3), sphere(2, [0.5] * 3), domain_size=10) == [[1, 2]]


@pytest.mark.parametrize(
    ("centre", "skipping", "exiting"),
    [
        pytest.param((4, 4, 10), None, None, id="miss"),
        pytest.param((3, 0, -4.5), None, None, id="sphere behind"),
        pytest.param((3, 0, 1), None, (1, 5), id="start inside"),
        pytest.param((3, 0, 10), (1, 6), (1, 6), id="two crossings"),
        pytest.param((3, 4, 10), (1, 10), (1, 10), id="tangent"),
    ],
)
def test_the_five_cases_of_the_roots(centre, skipping, exiting):
    world = world_of(sphere(1, centre, 5))
    assert cast(world, inside="skip") == skipping
    assert cast(world, inside="exit") == exiting
