"""Maps and plans as JSON for the page, which only has to draw them."""

from base64 import b64encode
from io import BytesIO

import numpy as np
from PIL import Image

from nosework.core.files import Json
from nosework.core.gas_map import GasMap
from nosework.core.plan import Plan
from nosework.view import wording
from nosework.view.picture.colours import Scale
from nosework.view.picture.layers import box_round, layers, paint_plan


def map_scene(gas_map: GasMap) -> Json:
    drawn = layers(gas_map)
    scene: Json = {
        "caption": f"{gas_map.method}, {gas_map.samples_used:,} samples",
        "samples": int(gas_map.samples_used),
        "place": gas_map.placement,
        "box": drawn.whole,
        "gas": {"image": _png(drawn.gas), "scale": _scale(drawn.gas_scale)},
        "doubt": {"image": _png(drawn.doubt), "scale": _scale(drawn.doubt_scale)},
    }
    if wind := drawn.arrows:
        scene["arrows"] = rounded(np.column_stack([wind.x, wind.y, wind.dx, wind.dy, wind.on_dark]))
        scene["arrowKey"] = wind.key
    if gas_map.verdict:
        scene |= {"verdict": gas_map.verdict, "reason": gas_map.reason}
    if gas_map.region is not None:
        outline = rounded(gas_map.outline(gas_map.region).reshape(-1, 4))
        scene["region"] = {"caption": wording.source_region(gas_map), "outline": outline}
    scene["cleared"] = wording.cleared_floor(gas_map)
    scene["leaks"] = [
        {"x": leak.x, "y": leak.y, "name": name, "facts": facts}
        for name, leak, facts in wording.named_leaks(gas_map)
    ]
    return scene


def plan_scene(plan: Plan) -> Json:
    """What there is to show before the first map: walls, and a floor that is all masked."""
    plan = plan.at_cell(plan.default_cell)
    image = np.zeros((*plan.free.shape, 4), np.uint8)
    paint_plan(image, plan.free, plan.wall)
    layer = {"image": _png(image)}
    box = box_round(plan, plan.free, 3)
    return {
        "caption": "no map yet",
        "place": plan.placement,
        "box": box,
        "gas": layer,
        "doubt": layer,
    }


def rounded(rows: np.ndarray) -> list[list[float]]:
    return np.nan_to_num(rows).round(3).tolist()


def _png(image: np.ndarray) -> str:
    Image.fromarray(image).save(packed := BytesIO(), "png", compress_level=3)
    return "data:image/png;base64," + b64encode(packed.getvalue()).decode()


def _scale(scale: Scale) -> Json:
    stops = ["#" + bytes(colour[:3]).hex() for colour in scale.ramp[::15]]
    return {"label": scale.label, "stops": stops, "ticks": scale.ticks()}
