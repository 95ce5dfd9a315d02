"""The breath's schedule: inhale, sample, exhale, each for a whole number of steps."""

from nosework_protocol import slots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nosework_protocol.signals import Integers

INHALE = 0
SAMPLE = 1
EXHALE = 2


def phase(brain: "Integers") -> int:
    """The phase of the step that is beginning."""
    past_inhaling = brain[slots.BREATH_STEP] - brain[slots.INHALE_STEPS]
    if past_inhaling < 0:
        return INHALE
    return SAMPLE if past_inhaling < brain[slots.SAMPLE_STEPS] else EXHALE


def sniff_is_due(brain: "Integers") -> bool:
    """Whether this step is the last of its sampling phase."""
    return brain[slots.BREATH_STEP] + 1 == brain[slots.INHALE_STEPS] + brain[slots.SAMPLE_STEPS]


def advance(brain: "Integers") -> None:
    length = brain[slots.INHALE_STEPS] + brain[slots.SAMPLE_STEPS] + brain[slots.EXHALE_STEPS]
    following = brain[slots.BREATH_STEP] + 1
    brain[slots.BREATH_STEP] = following if following < length else 0
