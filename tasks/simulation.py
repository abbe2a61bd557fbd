"""The stages that write a simulated game's raw logs."""

from collections.abc import Sequence
from pathlib import Path

from msdmt.simulate.generate import write_game, write_shard
from msdmt.simulate.world import World
from tasks.stage import stage


@stage()
def server(out: Path, world: World, index: int) -> None:
    write_shard(world, index, out)


@stage()
def raw_logs(out: Path, world: World, servers: Sequence[Path]) -> None:
    for folder in servers:
        for file in folder.glob("*/*"):
            link = out / file.relative_to(folder)
            link.parent.mkdir(exist_ok=True)
            link.hardlink_to(file)
    write_game(world, out)
