"""A bag's gas, wind and plan."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.plan import Plan
from nosework.core.poses import Poses, turn, yaw_of
from nosework.core.samples import Samples, common_unit
from nosework.formats import codes, limits, units
from nosework.formats.bags import olfaction
from nosework.formats.bags.bag import Bag, Listener, frame_of, open_bag
from nosework.formats.bags.locator import Located, Locator
from nosework.formats.bags.namespaces import Namespaces, SharedMounts
from nosework.formats.bags.series import Series
from nosework.formats.fusion.pipeline import GasChannel, WindChannel
from nosework.formats.options import CONVENTIONS, ReadOptions, WindConvention
from nosework.formats.streams import Streams, side_by_side, to_samples

# The percentages at which map_saver calls a cell free or occupied.
FREE, OCCUPIED = 25, 65


def read_bag(
    path: Path, options: ReadOptions, poses: Poses | None, plan: Plan | None, mounts: SharedMounts
) -> tuple[Samples, Plan | None]:
    """The samples, and `plan` or else that of the bag's map topic. Bags share their `mounts`."""
    with open_bag(path) as bag:
        gas, wind = _gas_series(bag, options), _wind_series(bag, options)
        frame, said = "", []
        if plan is None and (topic := _map_topic(bag, options)):
            plan, frame = _plan(bag, topic)
            said.append(f"plan = {topic}")
        namespaces = Namespaces(bag, stamped=options.clock != "recorded")
        listeners: dict[str, list[Listener]] = defaultdict(list)
        listeners |= {topic: [listener] for topic, listener in namespaces.listeners.items()}
        for series in (*gas, *wind):
            listeners[series.topic].append(series)
        bag.play(listeners)
        namespaces.share_mounts(mounts)
        frame = (options.frame or frame).lstrip("/")
        named = options.poses and poses is None and bag.named(str(options.poses), "--poses")
        locator_in = cache(partial(Locator, bag, options, poses, frame))
        locators: dict[str, Locator] = {}
        for series in (*gas, *wind):
            locator = locators[series.topic] = locator_in(namespaces.tree_of(named or series.topic))
            if plan and poses is None and not frame and "odom" in locator.frame:
                raise bag.error(
                    f"its poses are in {locator.frame}, and nothing ties that to the plan. Record"
                    f" /tf with localisation running, or say --frame {locator.frame} if the plan"
                    " is in it."
                )
        return _samples(bag, gas, wind, options, locators, said), plan


def _samples(
    bag: Bag,
    gas: list[Series],
    wind: list[Series],
    options: ReadOptions,
    locators: dict[str, Locator],
    said: list[str],
) -> Samples:
    path, parts, nose = bag.path, [], None
    for series in gas:
        sensors, locator = series.by_frame(), locators[series.topic]
        stated = options.units.get("gas")
        unit = units.gas_unit(stated) if stated else common_unit(list(series.units))
        said.append(f"gas = {series.name}" + f" ({unit})" * bool(unit))
        for sensor, (recorded, stamps, values) in sensors.items():
            nose = locator.locate(sensor, mounted=options.gas_mount is not None)
            t = locator.times(series.topic, recorded, stamps, nose)
            values = codes.gas_readings(values, options.codes, f"{path}, {series.name}")
            channel = GasChannel(t, values, options.mounts[0])
            parts.append(to_samples(Streams(path, gas=[channel], unit=unit), options, nose.poses))
    if wind:
        said.append(f"wind = {' and '.join(series.name for series in wind)}")
        for felt, carrier in _wind(bag, wind, options, locators[wind[0].topic], nose):
            parts.append(to_samples(Streams(path, wind=[felt]), options, carrier))
    samples = side_by_side(parts)
    said += dict.fromkeys(note for locator in locators.values() for note in locator.notes)
    samples.notes = (f"{path.name}: {len(samples):,} readings; {'; '.join(said)}", *samples.notes)
    return samples


def _gas_series(bag: Bag, options: ReadOptions) -> list[Series]:
    if options.gas_names:
        return [Series(bag, name, "--gas") for name in options.gas_names]
    if topic := bag.only(bag.of_type(olfaction.GAS), "gas", "--gas"):
        return [Series(bag, topic, "--gas")]
    raise bag.error(f"no gas sensor. Found: {bag.listing()}. Name one with --gas TOPIC:FIELD.")


def _wind_series(bag: Bag, options: ReadOptions) -> list[Series]:
    for one, other in (("wind_u", "wind_v"), ("wind_speed", "wind_direction")):
        names = {f"--{role.replace('_', '-')}": getattr(options, role) for role in (one, other)}
        if all(names.values()):
            return [Series(bag, name, option) for option, name in names.items()]
        if any(names.values()):
            raise NoseworkError(f"{' and '.join(names)} go together. Give both.")
    if options.wind == "none":
        return []
    anemometers = bag.of_type(olfaction.WIND)
    topic = options.wind or bag.only(anemometers, "wind", "--wind")
    if topic and bag.named(topic, "--wind") not in anemometers:
        raise bag.error(
            f"{topic} is no olfaction_msgs anemometer. Name its fields as TOPIC:FIELD, with"
            " --wind-u and --wind-v or with --wind-speed and --wind-direction."
        )
    return [
        Series(bag, f"{topic}:wind_{part}", "--wind") for part in ("speed", "direction") if topic
    ]


def _wind(
    bag: Bag, series: list[Series], options: ReadOptions, locator: Locator, nose: Located | None
) -> Iterator[tuple[WindChannel, Poses]]:
    mount, seconds = options.mounts[1], series[1].by_frame()
    for sensor, (recorded, stamps, first) in series[0].by_frame().items():
        in_map = locator.is_fixed(sensor) or (not sensor and bool(options.wind_u))
        if in_map and nose is not None and options.wind_mount is None:
            vane = nose._replace(upside_down=False)  # nothing says where this instrument is
        else:
            vane = locator.locate(sensor, mounted=options.wind_mount is not None)
        t, poses = locator.times(series[0].topic, recorded, stamps, vane), vane.poses
        other = seconds.get(sensor, next(iter(seconds.values())))
        second = _nearest(t, locator.times(series[1].topic, other[0], other[1], vane), other[2])
        first, second = (codes.without_codes(each, options.codes) for each in (first, second))
        # olfaction_msgs: upwind in the sensor's frame, or downwind when in the map's.
        convention = options.convention or WindConvention(
            comes_from=not in_map, clockwise=False, zero="x" if in_map else "robot"
        )
        if options.wind_speed and options.convention is None:
            raise bag.error(f"{series[1].name} could point several ways. {CONVENTIONS}")
        scale = units.size(options.units.get("wind", "m/s"), units.SPEED, "wind", str(bag.path))
        first = np.sqrt(abs(first)) if options.wind_squared else first
        u = codes.wind_speeds(first * scale, f"{bag.path}, {series[0].name}")
        if options.wind_u:
            v = codes.wind_speeds(second * scale, f"{bag.path}, {series[1].name}")
        else:
            second = codes.up_to(second, codes.WIDEST_ANGLE)
            unit = units.angle_unit(second) if options.wind_speed else "rad"
            unit = options.units.get("direction", unit)
            angle = second * units.size(unit, units.ANGLE, "direction", str(bag.path))
            u, v = convention.velocity(u, angle)
        if vane.upside_down and options.convention is None:
            v = -v
        if convention.zero != "robot":
            if in_map and sensor and options.convention is None:
                u, v = turn(u, v, locator.heading_of(sensor, t))
            yield WindChannel(t, u, v, mount, "map"), poses
        elif series[0].simulated and len(poses) > 1:
            yield WindChannel(t, *turn(u, v, poses.place(t, mount).yaw), mount, "map"), poses
        else:
            yield WindChannel(t, u, v, mount, "sensor"), poses


def _nearest(t: np.ndarray, known_t: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values at other times, not blended, as a direction jumps at the end of its range."""
    if np.array_equal(t, known_t):
        return values
    order = np.argsort(known_t)
    return values[order[np.interp(t, known_t[order], np.arange(len(order))).round().astype(int)]]


def _map_topic(bag: Bag, options: ReadOptions) -> str | None:
    grids = bag.of_type(["nav_msgs/msg/OccupancyGrid"])
    if options.map_topic:
        if (topic := bag.named(options.map_topic, "--map-topic")) not in grids:
            raise bag.error(
                f"{topic} is no OccupancyGrid. These are: {', '.join(grids) or 'none'}."
            )
        return topic
    plans = ["/map"] if "/map" in grids else [topic for topic in grids if "costmap" not in topic]
    return bag.only(plans, "the plan", "--map-topic")


def _plan(bag: Bag, topic: str) -> tuple[Plan, str]:
    """The last map of a topic, which is the most complete, and its frame."""
    grid = bag.last(topic)
    info, percent = grid.info, np.asarray(grid.data)
    if not 0 < percent.size == info.width * info.height <= limits.PIXELS:
        raise bag.error(f"the last map of {topic} is empty, broken or too large. Give --plan.")
    occupancy = np.full(percent.shape, np.nan, np.float32)
    occupancy[(percent >= 0) & (percent <= FREE)] = 0
    occupancy[percent >= OCCUPIED] = 1
    q, corner = info.origin.orientation, info.origin.position
    plan = Plan(
        occupancy.reshape(info.height, info.width),
        cell=float(f"{info.resolution:.6g}"),  # sent as a 32-bit float
        origin_x=corner.x,
        origin_y=corner.y,
        origin_yaw=float(yaw_of(q.x, q.y, q.z, q.w)),
    )
    return plan, frame_of(grid)
