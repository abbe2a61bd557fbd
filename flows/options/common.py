"""Options that several commands share."""

import os
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, cast

from pydantic import AfterValidator, Field, GetJsonSchemaHandler, NonNegativeInt, PositiveInt

from msdmt.data.game import Game, Windows, load_game
from msdmt.errors import InputError
from msdmt.files import local_path
from msdmt.forecast.settings import FitSettings
from msdmt.outputs.claim import Claim, require_writable
from msdmt.outputs.owner import Owner
from msdmt.settings import Settings
from msdmt.simulate.world import World, built_in_games, is_world, load_world
from tasks.environment import home


def user_path(path: Path) -> Path:
    # Served runs start in an empty folder; their paths mean the one that `serve` started in.
    return Path(os.environ.get("MSDMT_SERVED_FROM", ""), local_path(path).expanduser()).absolute()


def _not_url(text: str) -> str:
    local_path(text)
    return text


UserPath = Annotated[Path, AfterValidator(user_path)]
NameOrPath = Annotated[str, AfterValidator(_not_url)]


class Compute(Settings):
    workers: PositiveInt | None = None
    """CPU worker processes. Default: one per core, as far as memory allows."""
    scheduler: str | None = None
    """The address of a Dask cluster to use in place of local workers."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where networks train. auto uses GPUs if any worker has one."""
    fits_per_gpu: PositiveInt = 2
    """Fits that share each local GPU."""


class Options(Compute):
    out: UserPath | None = None
    """The folder for results. Default: results/COMMAND, or under MSDMT_HOME/runs if served."""

    @classmethod
    def in_order(cls) -> list[str]:
        """The fields as people meet them: required ones, the command's own, groups, workers."""
        own = [name for kind in cls.__mro__ for name in vars(kind).get("__annotations__", ())]

        def rank(name: str) -> tuple[bool, bool, bool, int]:
            field = cls.model_fields[name]
            group = hasattr(field.annotation, "model_fields")
            return not field.is_required(), name in Compute.model_fields, group, own.index(name)

        return sorted(cls.model_fields, key=rank)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        schema = handler(core)
        fields = handler.resolve_ref_schema(schema)["properties"]
        for position, name in enumerate(cls.in_order()):  # Prefect's forms follow `position`
            fields[cls.model_fields[name].alias or name]["position"] = position
        return schema

    def check(self) -> None:
        """Refuse, quickly, what can be seen to be wrong before anything starts."""
        if self.out:
            require_writable(self.out)

    @property
    def subject(self) -> str:
        """What the run is about, for its name."""
        return ""


class GameOptions(Options):
    writes: ClassVar[tuple[str, ...]] = ("results.csv", "cohorts.csv", "report.html")
    """The files that the command may replace under --out."""

    until: date | None = None
    """Read only game days before this date."""
    players: int | None = Field(None, ge=20)
    """Target players of a simulated game. Default: the paper's."""
    days: int | None = Field(None, ge=14)
    """Days that a simulated game's logs span."""
    world_seed: NonNegativeInt | None = None
    """The seed of a simulated game."""

    @property
    def named_games(self) -> list[str]:
        raise NotImplementedError

    @property
    def subject(self) -> str:
        return ", ".join(self.load(name).name for name in self.named_games)

    def load(self, game: str) -> Game | World:
        """GAME is a built-in game, a simulator's YAML file, or a game.yaml."""
        path = user_path(Path(game))
        if game in built_in_games() or is_world(path):
            name = game if game in built_in_games() else path
            return load_world(name, self.players, self.days, self.world_seed)
        if not path.exists():
            raise InputError(
                f"There is no file {path}. Give the path of a game.yaml, or one of the "
                f"simulated games: {', '.join(built_in_games())}."
            )
        return load_game(path)

    def check(self) -> None:
        from msdmt.data.reading import check_files, input_files  # --help needs no Polars

        super().check()
        games = [self.load(name) for name in self.named_games]
        if len({game.name for game in games}) < len(games):
            raise InputError("Two of the games have the same name. Set `name` in their files.")
        claims = self.claims(self.out) if self.out else []
        for game in games:
            if isinstance(game, Game):
                check_files(game)
                for claim in claims:
                    claim.require_apart_from(game, input_files(game))
            elif isinstance(self, Labelled):
                self.check_simulated(game, self.until)
        sized = any(value is not None for value in (self.players, self.days, self.world_seed))
        if sized and not any(isinstance(game, World) for game in games):
            raise InputError("--players, --days and --world-seed are for simulated games only.")
        for claim in claims:
            claim.check()

    def owners(self) -> list[Owner]:
        return [
            Owner.of(game, user_path(Path(name)))
            if isinstance(game := self.load(name), Game)
            else Owner(name=game.name, simulated=True)
            for name in self.named_games
        ]

    def claim(self, out: Path) -> Claim:
        """A report's default folder holds the latest one, of whichever game."""
        command = type(self).__name__.removesuffix("Options").lower()
        defaults = [user_path(Path("results", command)), home() / "runs" / command]
        return Claim(out, self.owners(), self.writes, any_game=out in defaults)

    def claims(self, out: Path) -> list[Claim]:
        """One for each folder that the command writes in."""
        return [self.claim(out)]


class OneGame(GameOptions):
    game: NameOrPath
    """A simulated game (act, ccg, division) or the path of a game.yaml."""

    @property
    def named_games(self) -> list[str]:
        return [self.game]


class Labelled(Settings):
    cutoff: date | None = None
    """Features end and labels start on this game day. Default: the latest with complete labels."""

    def check_simulated(self, world: World, until: date | None) -> None:
        """A simulated game's days are known before it is simulated."""
        last = min(world.until, until or world.until) - timedelta(Windows().label)
        if not world.first_day < (self.cutoff or last) <= last:
            raise InputError(
                f"{world.name} has no complete label window there. Its logs start on "
                f"{world.first_day}, and the last usable cutoff is {last}."
            )


class Learning(FitSettings, GameOptions, Labelled):
    """A command that fits."""


class Tracking(Settings):
    """Where Weights & Biases runs go."""

    mode: Literal["offline", "online", "disabled"] = Field(
        default_factory=lambda: os.environ.get("WANDB_MODE") or "offline",
        validate_default=True,
    )
    """offline (the default, unless WANDB_MODE is set) keeps runs for `wandb sync`."""
    project: str = Field("msdmt", pattern=r"^[^/\\#?%:]{1,128}$")
    """The W&B project."""
    entity: str | None = None
    """The W&B team or user."""
    timeout: PositiveInt = 60
    """Seconds to wait for W&B online, before leaving the rest for the next command."""

    def check(self) -> None:
        if self.mode == "online":
            from tasks.tracking import has_key

            if not has_key():
                raise InputError("W&B online needs a key. Run `wandb login` or set WANDB_API_KEY.")


class CheckOptions(OneGame, Labelled):
    writes = ("cohorts.csv", "report.html")


class SimulateOptions(OneGame):
    def claim(self, out: Path) -> Claim:
        from msdmt.simulate.generate import simulation_claim  # loads Polars

        return simulation_claim(cast(World, self.load(self.game)), out)

    def check(self) -> None:
        if not isinstance(self.load(self.game), World):
            raise InputError(f"{self.game} describes logs to read, not a game to simulate.")
        super().check()
        if self.until:
            raise InputError("--until limits what is read. To shorten a simulation, use --days.")
