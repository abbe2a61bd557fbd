"""Where a game's nights are kept."""

import re
from pathlib import Path

from flows.options.common import Options, user_path
from flows.options.tables import NightlyOptions
from msdmt.simulate.world import World, built_in_games
from tasks.environment import home
from tasks.stage import digest

_MAY_DIFFER = {*Options.model_fields, "games", "wandb", "cutoff", "until", "world_seed"}
"""Options that leave nights comparable."""


def history_folder(options: NightlyOptions, name: str) -> Path:
    """Nights are compared only under the same settings. Defaults are left out of the name, so
    that a release which adds a setting still finds the history."""
    game = options.load(name)
    settings = options.model_dump(exclude=_MAY_DIFFER, exclude_defaults=True)
    windows = {} if isinstance(game, World) else game.windows.model_dump(exclude_defaults=True)
    file = name if name in built_in_games() else user_path(Path(name)).resolve()
    key = digest([file, dict(sorted(settings.items())), windows])[:8]
    return home() / "nightly" / (re.sub(r"\W+", "-", game.name)[:40] + f"-{key}")
