"""Options of `train` and `score`."""

from flows.options.common import OneGame, UserPath


class TrainOptions(OneGame):
    pass


class ScoreOptions(OneGame):
    model: UserPath
    """The folder that `train` wrote."""
