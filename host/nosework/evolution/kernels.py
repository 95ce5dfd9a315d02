"""The fast simulator: the board's own VM and the world's physics, compiled into one loop."""

import numpy as np

from nosework.core.jit import kernel_over, on_stack
from nosework.evolution import episode
from nosework.world import chance, physics
from nosework_protocol import breath, bytecode, signals, slots, vm

_INLINED = chance, physics, episode, breath, bytecode, signals, slots, vm
_SEEDS = 2**30
_BRAIN, _COUNTS, _RUN = slots.SIZE, signals.SENSORS, episode.SIZE


@kernel_over(*_INLINED)
def run_images(
    scene: physics.Scene,
    starts: np.ndarray,
    keys: np.ndarray,
    images: np.ndarray,
    lengths: np.ndarray,
    fitted: int,
    nose: bool,
    time_limit: float,
    calibrated: np.ndarray,
    results: np.ndarray,
    paths: np.ndarray,
) -> int:
    """Fill `results` [program, episode, value], and `paths` [program, episode, step, x or y] for
    as many steps as it has. Gives the verifier's reason if it refuses an image."""
    brain = on_stack(_BRAIN, np.int64)
    counts = on_stack(_COUNTS, np.int64)
    run = on_stack(_RUN, np.float64)
    for slot in range(slots.SIZE):
        brain[slot] = calibrated[slot]
    has_bumper = fitted & bytecode.BUMPER != 0
    for program in range(len(images)):
        refusal = bytecode.load(brain, images[program], lengths[program], fitted)
        if refusal:
            return refusal
        brain[slots.THRESHOLD] = max(brain[slots.THRESHOLD], calibrated[slots.THRESHOLD])
        uses_wind = False
        for index in range(brain[slots.CODE_LENGTH]):
            uses_wind |= bytecode.sensor_for(brain[slots.CODE + index] & 255) == bytecode.ANEMOMETER
        step_s = brain[slots.STEP_MS] / 1000
        lag = physics.lags(scene, step_s)
        for number in range(len(starts)):
            key, path = keys[number], paths[program, number]
            vm.start(brain, key % _SEEDS)
            episode.begin(scene, run, starts[number])
            episode.mark(run, path)
            for _ in range(episode.steps_allowed(time_limit, step_s)):
                if uses_wind and brain[slots.STAGE] == 0:  # only a new action looks at the wind
                    upwind, speed = episode.read_anemometer(scene, run, key)
                    vm.set_wind(brain, upwind, speed)
                vm.begin_step(brain)
                if not episode.step(scene, run, brain, counts, key, lag, nose, has_bumper, path):
                    break
            for value in range(episode.KEPT):
                results[program, number, value] = run[value]
    return 0


@kernel_over(*_INLINED)
def run_step(
    scene: physics.Scene,
    run: np.ndarray,
    brain: np.ndarray,
    key: int,
    nose: bool,
    path: np.ndarray,
    start: np.ndarray,
) -> tuple[bool, int, int]:
    """One step that Python has decided on, or with a `start`, the beginning of the run.

    Gives whether the run goes on, and the anemometer's reading.
    """
    going, counts = True, on_stack(_COUNTS, np.int64)
    if len(start):
        episode.begin(scene, run, start)
        episode.mark(run, path)
    else:
        brain[slots.PHASE] = breath.phase(brain)
        lag = physics.lags(scene, brain[slots.STEP_MS] / 1000)
        going = episode.step(scene, run, brain, counts, key, lag, nose, False, path)
    upwind, speed = episode.read_anemometer(scene, run, key)
    return going, upwind, speed
