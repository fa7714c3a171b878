"""How much of a package a command depends on."""

from enum import IntEnum


class Stage(IntEnum):
    """Each stage depends on the settings of those before it too."""

    SOLVE = 1  # what a program is given
    COMPARE = 2  # when an output is right
    SCORE = 3  # what the tests are worth
    JUDGE = 4  # how a submission is built and limited
    VERIFY = 5  # what its own solutions promise

    @property
    def validates_inputs(self) -> bool:
        return self in (Stage.COMPARE, Stage.VERIFY)
