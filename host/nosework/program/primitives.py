"""The names that a tree may use. `nosework_protocol.vm` gives each its behaviour."""

from nosework_protocol import bytecode as op

PAPER_ACTIONS = {
    "Move": op.MOVE,
    "Jump": op.JUMP,
    "MeasureAverage": op.MEASURE_AVERAGE,
    "MeasureIntake": op.MEASURE_INTAKE,
    "MeasureTurn": op.MEASURE_TURN,
    "Turnmeasured": op.TURN_MEASURED,
    "Turn90": op.TURN_90,
    "Turn45": op.TURN_45,
    "Turnrandom": op.TURN_RANDOM,
    "Turnrandom45": op.TURN_RANDOM_45,
    "HoldOn": op.HOLD_ON,
    "Goback": op.GO_BACK,
}
ACTIONS = PAPER_ACTIONS | {
    "EvalCircle": op.EVAL_CIRCLE,
    "Veer": op.VEER,
    "Sniff": op.SNIFF,
    "TurnUpwind": op.TURN_UPWIND,
    "TurnCrosswind": op.TURN_CROSSWIND,
    "Cast": op.CAST,
}
TESTS = {
    "if": op.IF,
    "ifRose": op.IF_ROSE,
    "ifOdor": op.IF_ODOR,
    "ifLost": op.IF_LOST,
    "ifBumped": op.IF_BUMPED,
}
OPCODES = ACTIONS | TESTS

ANY_SEQUENCE = "progn"  # takes two branches or more
SEQUENCES = ("progn2", "progn3", ANY_SEQUENCE)
BRANCHES = dict.fromkeys(ACTIONS, 0) | dict.fromkeys(TESTS, 2) | {"progn2": 2, "progn3": 3}
NAMES = (*BRANCHES, ANY_SEQUENCE)
