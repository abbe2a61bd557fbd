"""Which game a result belongs to."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from msdmt.data.game import Game
from msdmt.errors import InputError
from msdmt.settings import read_yaml


class Owner(BaseModel):
    """A game is known by its `name`. Many share a default name, so their file counts too."""

    name: str
    simulated: bool | None = None
    """None where it is not known."""
    file: Path | None = None
    """The game's YAML file, if that sets no `name`."""

    @classmethod
    def of(cls, game: Game, file: Path | None = None) -> Self:
        """Without `file`, it is looked for in the folders above the game's events."""
        file = file or _file_above_events(game)
        if file and file.is_dir():
            file /= "game.yaml"
        unnamed = file.resolve() if file and "name" not in read_yaml(file) else None
        return cls(name=game.name, simulated=game.simulated, file=unnamed)

    def seen_from(self, folder: Path) -> "RecordedOwner":
        """The relative path still holds when a project is moved together with its results."""
        paths = [str(self.file), os.path.relpath(self.file, folder.resolve())] if self.file else []
        return RecordedOwner(name=self.name, simulated=self.simulated, paths=paths)


class RecordedOwner(BaseModel):
    """An owner, as a folder's record holds it."""

    name: str
    simulated: bool | None = None
    paths: list[str] | None = None
    """Of its file, absolute and relative. Empty if it has a `name`, and None if not known."""

    def admits(self, game: "RecordedOwner") -> bool:
        if self.name != game.name or {self.simulated, game.simulated} == {True, False}:
            return False
        return self.paths is None or not game.paths or bool({*self.paths} & {*game.paths})


def _file_above_events(game: Game) -> Path | None:
    for folder in Path(game.events.path.replace("[[]", "[")).parents:
        names = [f"{game.name}.yaml", f"{game.name}.yml"]
        if folder.resolve().name == game.name:
            names.insert(0, "game.yaml")
        for name in names:
            with suppress(InputError):
                if "events" in read_yaml(folder / name):
                    return folder / name
    return None
