"""Running what a page of the manual shows."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from flows import cli

STORED = Path(__file__).parent / "released" / "stored"
RELEASE = STORED / "ee33b50"
MOST_PLAYERS = 300


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """The words after `msdmt` in each of the page's command lines."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("msdmt ")]


def parse(words):
    """Raises if a command or a flag is unknown. The files that they name need not exist."""
    cli._app(words[:1]).parse_args(words, exit_on_error=False, print_error=False)


def options_of(*words):
    """The options that a command would start with, once its --config is read and validated."""
    words = [str(word) for word in words]
    with patch.object(cli, "_run_flow") as start, patch.object(cli, "_run_service", start):
        handler, given, _ = cli._app(words[:1]).parse_args(words, exit_on_error=False)
        handler(*given.args, **given.kwargs)
    return start.call_args.args[-1]


def run_examples(examples, folder):
    """Run them in turn beside the toy game's game.yaml, and return the names that they set.

    The one change to their text is that `players=N` is lowered to `MOST_PLAYERS`.
    """
    shutil.copytree(RELEASE / "game", folder, dirs_exist_ok=True)
    names = {"__name__": "__main__"}
    with chdir(folder):
        for example in examples:
            exec(re.sub(r"(?<=\bplayers=)[\d_]+", _fewer, example), names)
    return names


def _fewer(players):
    return str(min(int(players[0]), MOST_PLAYERS))
