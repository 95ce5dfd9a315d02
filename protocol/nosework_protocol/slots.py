"""Where each value lives in a brain: the one integer array that holds all of a tracker's state.

`signals`, `breath`, `bytecode` and `vm` are plain functions over that array, so that a board runs
them without allocating and numba compiles the very same source for evolution.
"""

# The program's settings, in the order of its header.
THRESHOLD = 0  # signal: the difference between the nostrils that IF tests
FULL_TURN_AT = 1  # signal: the difference that gives the largest measured turn
MAX_TURN = 2  # mrad
VEER = 3  # mrad
ODOR_LEVEL = 4  # signal
RISE = 5  # signal: by how much the level must grow to have risen
PATIENCE = 6  # sniffs without odor until the trail is lost
FOUND_LEVEL = 7  # signal, or 0 never to report a source
STEP_MM = 8
STEP_MS = 9
INHALE_STEPS = 10
SAMPLE_STEPS = 11
EXHALE_STEPS = 12
SETTINGS = 13

# What the robot is to do in this step.
TURN = 13  # mrad, counter-clockwise, before it advances
ADVANCE = 14  # mm
PHASE = 15
ACTION = 16  # opcode

# What it has sensed.
LEFT = 17
RIGHT = 18
LEVEL = 19
DIFFERENCE = 20  # left minus right
PREVIOUS_LEVEL = 21
DIFFERENCE_SUM = 22
DIFFERENCE_COUNT = 23
SNIFFS_WITHOUT_ODOR = 24
SNIFFED = 25  # whether the last step ended in a sniff
FOUND = 26
BUMPED = 27
UPWIND = 28  # mrad from the heading
WIND_SPEED = 29  # mm/s

# Where the program has got to.
STEPS = 30
BREATH_STEP = 31
NEXT_INSTRUCTION = 32
STAGE = 33  # of an action that takes several steps; 0 between actions
MEASURED = 34
CIRCLE_BEST = 35
CIRCLE_BEST_STAGE = 36
LAST_CIRCLE_BEST = 37
CIRCLE_FELL = 38
CAST_SIDE = 39
CAST_LENGTH = 40
RANDOM = 41

# The rule for "source found". Whoever starts a run may set the first two.
FOUND_SNIFFS = 42  # how many in a row must reach FOUND_LEVEL; 0 counts as 1
LEFTOVER = 43  # the level that is still clearing from before the run
STRONG_SNIFFS = 44
RUN_END = 45  # a new run clears everything from TURN up to here

OFFSETS = 45  # six, in counts
GAINS = 51  # six
CODE_LENGTH = 57
CODE = 58  # each instruction is its opcode + 256 * the instructions that it may skip
MAX_INSTRUCTIONS = 255
SIZE = CODE + MAX_INSTRUCTIONS
