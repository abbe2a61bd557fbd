"""Reading back the files that W&B writes offline."""

import json
import struct
from dataclasses import dataclass

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, FILE_HEADER, HEADER = 32 * 1024, 7, 7


def records(data):
    """LevelDB's log format: fragments that never cross a block, of kind 1 (whole) to 4 (last)."""
    at, message = FILE_HEADER, b""
    while at + HEADER <= len(data):
        if (left := BLOCK - at % BLOCK) < HEADER:
            at += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, at)
        message += data[at + HEADER : at + HEADER + length]
        at += HEADER + length
        if kind in (1, 4):
            yield Record.FromString(message)
            message = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


@dataclass
class OfflineRun:
    folder: object
    project: str
    group: str
    job_type: str
    config: dict
    summary: dict
    history: list
    finished: bool


def offline_runs(home):
    for file in sorted(home.glob("wandb/offline-run-*/*.wandb")):
        found = list(records(file.read_bytes()))
        run = next(record.run for record in found if record.HasField("run"))
        yield OfflineRun(
            folder=file.parent,
            project=run.project,
            group=run.run_group,
            job_type=run.job_type,
            config=values(run.config.update),
            summary=values(item for record in found for item in record.summary.update),
            history=[values(record.history.item) for record in found if record.HasField("history")],
            finished=any(record.HasField("exit") for record in found),
        )
