"""Options of the commands that are not flows."""

from zoneinfo import available_timezones

from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator

from flows.options.common import Compute, NameOrPath, UserPath
from msdmt.settings import Settings


class Schedule(Settings):
    cron: str = "0 2 * * *"
    """When to run, as a cron line, or off."""
    timezone: str = "UTC"
    """The time zone of the cron line."""
    config: UserPath | None = None
    """A YAML file of the command's options."""

    @field_validator("timezone")
    @classmethod
    def _known(cls, zone: str) -> str:
        if zone not in available_timezones():
            raise ValueError(f"unknown zone {zone!r}. Use a name like Asia/Tokyo.")
        return zone


class NightlySchedule(Schedule):
    games: list[NameOrPath] = Field(default_factory=list)
    """The games to ablate each night. Default: those of the config, else a small `act`."""


class ScoreSchedule(Schedule):
    cron: str = "0 6 * * *"
    """When to score, as a cron line, or off. Scoring is scheduled only if it has a config."""


class ServeOptions(Compute):
    port: int = Field(4200, ge=0, le=65535)
    """The port of the UI, on loopback. Not used if PREFECT_API_URL names a server."""
    runs: PositiveInt = 2
    """Most flow runs at a time; more wait their turn."""
    nightly: NightlySchedule = Field(default_factory=NightlySchedule)
    score: ScoreSchedule = Field(default_factory=ScoreSchedule)


class WorkerOptions(Settings):
    scheduler: str
    """The address of the Dask scheduler to join."""
    workers: PositiveInt | None = None
    """CPU worker processes. Default: one per core, or none with --gpus."""
    gpus: bool = False
    """Start workers pinned to each GPU of this machine."""
    fits_per_gpu: PositiveInt = 2
    """Fits that share each GPU."""


class CleanOptions(Settings):
    keep_gb: NonNegativeFloat = 0
    """Keep this many GB of the most recently used work."""
