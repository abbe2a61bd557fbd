"""Where work is kept, and the library defaults under which nothing leaves the machine."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    return Path(os.environ.get("MSDMT_HOME") or user_data_path("msdmt")).expanduser().absolute()


def make_home() -> None:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold players' data


def set_defaults() -> None:
    """Must run before Prefect or W&B is imported. The user's own variables win."""
    os.environ["MSDMT_HOME"] = str(home())  # children may start in another folder
    defaults = {
        "DO_NOT_TRACK": "1",
        "PREFECT_HOME": str(home() / "prefect"),
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "WANDB_CACHE_DIR": str(home() / "wandb" / "cache"),
        "WANDB_DATA_DIR": str(home() / "wandb" / "data"),
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_SILENT": "true",
        "WANDB_X_DISABLE_MACHINE_INFO": "true",
        "WANDB_X_DISABLE_META": "true",
        "WANDB_X_DISABLE_STATS": "true",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
