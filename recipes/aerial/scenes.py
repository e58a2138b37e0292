"""One seeded aerial scene as a camera: roads, surroundings, traffic and tracks."""

import cv2
import numpy as np

from aerial import land, networks, surface, vehicles
from aerial.canvas import Canvas, oblong, placed, tinted
from aerial.footage import DrawnFrames, Light, boxes, random_light
from aerial.roads import REACH, Network, tangents
from aerial.traffic import FPS, Trip, drive, in_picture, kerbside_places, parked
from onward.core.geometry import direction
from onward.core.site import Camera
from onward.core.types import Array

KINDS = {"street": 0.2, "junction": 0.36, "junctions": 0.1, "motorway": 0.24, "roundabout": 0.1}
FEWEST_MOVING = 6


def aerial_camera(seed: int) -> Camera:
    """A scene of 600 to 900 px a side, at 2 fps. Its video draws each frame on demand."""
    rng = np.random.default_rng(seed)
    px_per_m = rng.uniform(5.4, 8.4)
    picture = Canvas(np.zeros((*rng.integers(600, 901, 2), 3), np.uint8), px_per_m)
    light, size_m = random_light(rng), picture.size_m
    cars = [vehicles.car(rng, px_per_m) for _ in range(36)]
    fleet = cars + [vehicles.heavy(rng, px_per_m) for _ in range(rng.integers(5))]
    trips: list[Trip] = []
    while len(trips) < FEWEST_MOVING:
        network, bridge = _networks(rng, size_m)
        trips = drive(rng, network, fleet, size_m, on_bridge=False)
    if bridge:
        trips += drive(rng, bridge, fleet, size_m, on_bridge=True)
    driving = len(trips)
    layers, places = _paint(rng, picture, network, bridge, light)
    trips += [
        parked(cars[rng.integers(len(cars))], position, heading)
        for position, heading in places
        if in_picture(position, size_m)
    ]
    tracks = boxes(rng, trips, size_m, px_per_m, light.sun)
    frames = int(tracks.frame[tracks.id <= driving].max()) + 2
    video = DrawnFrames(picture.pixels, layers, px_per_m, light, trips, frames, seed)
    return Camera(f"aerial-{seed}", video, tracks[tracks.frame < frames], FPS)


def _networks(rng: np.random.Generator, size_m: Array) -> tuple[Network, Network | None]:
    """The roads on the ground, and sometimes a street on a bridge across them."""
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    centre, heading = size_m * rng.uniform(0.3, 0.7, 2), rng.uniform(0, 2 * np.pi)
    if kind == "roundabout":
        return networks.roundabout(rng, centre, heading), None
    if kind != "motorway":
        return networks.street(rng, centre, heading, list(KINDS).index(kind)), None
    network = networks.motorway(rng, centre, heading)
    if rng.random() < 0.65:
        return network, None
    line, at = network.roads[0].line, REACH + rng.integers(-30, 30)
    across = float(direction(tangents(line)[at])) + np.pi / 2 + rng.normal(0, 0.25)
    return network, networks.bridge(rng, line[at], across)


def _paint(
    rng: np.random.Generator,
    picture: Canvas,
    network: Network,
    bridge: Network | None,
    light: Light,
) -> tuple[Array, list[tuple[Array, float]]]:
    """Paint the empty scene. Give `DrawnFrames.layers`, and each parked car's place and heading."""
    asphalt = rng.uniform(88, 165) + rng.normal(0, 2.5) * np.array([1, 0, -1])
    grass = tinted(rng, land.GRASSES[rng.integers(len(land.GRASSES))])
    built_up = rng.uniform(0, 0.45 if network.motorway else 1)
    main = network.roads[0]
    taken = surface.cover(picture.blank(), network, 2)
    if bridge:
        surface.cover(taken, bridge, 3)
    plots = land.Plots(rng, network.roads, taken)
    land.lay_ground(rng, picture, float(direction(tangents(main.line)[0])), grass, built_up)
    if rng.random() < 0.2 and not network.islands:
        land.lay_decoy(rng, picture, taken, main)
    places = [
        car for _ in range(rng.integers(4)) for car in land.lay_car_park(plots, picture, asphalt)
    ]
    surface.pave(rng, picture, network, asphalt, grass)
    places += kerbside_places(rng, network)

    shade, deck, roofs = picture.blank(), picture.blank(), picture.blank(4)
    if bridge:
        above = Canvas(picture.pixels.copy(), picture.px_per_m)
        surface.pave(rng, above, bridge, tinted(rng, asphalt), asphalt * 1.2)
        cv2.copyTo(above.pixels, surface.cover(deck, bridge, 1.6).pixels, picture.pixels)
        shade.pixels[:] = _swept(deck, light.sun * 5) & ~deck.pixels
    picture.scale(
        1 + picture.noise(rng, (9, 0.025), (2, 0.015), (0.5, 0.015)) * rng.uniform(0.5, 1.6)
    )
    for _ in range(round(45 * built_up)):
        land.build(plots, roofs, shade, light.sun, asphalt)
    _clutter(rng, picture, shade, network, light)
    leaves, canopy = land.plant(plots, light.sun, rng.uniform(0.1, 1) * (1.2 - built_up))
    trees = Canvas((canopy * 255).astype(np.uint8), picture.px_per_m)
    shadows = cv2.max(shade.pixels, _swept(trees, light.sun * rng.uniform(3, 8)))
    shadows = cv2.GaussianBlur(shadows, (0, 0), rng.uniform(0.6, 1.5))
    remaining = 255 - np.arange(256)[:, None, None] * (1 - light.shade)
    gains = cv2.LUT(cv2.merge([shadows] * 3), remaining.astype(np.uint8))
    picture.pixels[:] = cv2.multiply(picture.pixels, gains, scale=1 / 255)
    weathered = Canvas(roofs.pixels[..., :3].copy(), picture.px_per_m)
    weathered.scale(1 + picture.noise(rng, (3, 0.04), (0.5, 0.03)))
    picture.blend(weathered.pixels, roofs.pixels[..., 3] > 200)
    picture.blend(leaves, canopy)
    grey = cv2.merge([cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)] * 3)
    faded = rng.uniform(0, 0.4)
    picture.pixels[:] = cv2.addWeighted(picture.pixels, 1 - faded, grey, faded, 0)
    return cv2.merge([shadows, trees.pixels, deck.pixels]), places


def _swept(mask: Canvas, offset_m: Array) -> Array:
    """A mask dragged along an offset, as its shadow is."""
    swept, size = mask.pixels, mask.pixels.shape[1::-1]
    for share in (1 / 7, 2 / 7, 4 / 7):
        shift = np.c_[np.eye(2), np.rint(offset_m * share * mask.px_per_m)]
        swept = cv2.max(swept, cv2.warpAffine(swept, shift, size, flags=cv2.INTER_NEAREST))
    return swept


def _clutter(
    rng: np.random.Generator, picture: Canvas, shade: Canvas, network: Network, light: Light
) -> None:
    """Drain covers, bins and shelters, lamp posts, and a gantry now and then."""
    for spot in rng.uniform(0, picture.size_m, (rng.integers(20, 140), 2)):
        outline = placed(oblong(*rng.uniform(0.2, 0.8, 2)), spot, rng.uniform(0, np.pi))
        picture.fill(outline, picture.at(spot) * rng.uniform(0.5, 1.4))
    for road in network.roads:
        kerb = road.across(0, -(road.shoulder + 0.6) / road.lane_width)[:: rng.integers(18, 45)]
        shade.thin([np.array([post, post + light.sun * 8]) for post in kerb], 170)
        if sum(road.lanes) > 3 and rng.random() < 0.25:
            at = rng.integers(len(road.line))
            beam = np.array([road.across(0, n)[at] for n in (-0.5, road.lanes[0] + 0.3)])
            shade.stroke(beam + light.sun * 6, 0.9, 255)
            picture.stroke(beam, 0.7, tinted(rng, (200, 200, 200)))
