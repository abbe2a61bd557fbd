"""The `msdmt` command. Settings come from defaults, then --config, then flags."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from inspect import Parameter as Argument
from inspect import Signature
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Group, Parameter
from pydantic import BaseModel, Field, ValidationError, create_model

from flows.commands import COMMANDS, SERVICES, Command
from flows.options.common import Compute, Options
from flows.runtime.refusals import Withheld
from flows.runtime.startup import collect_rarely
from msdmt.errors import InputError, StepFailed
from msdmt.files import hide_urls
from msdmt.settings import Settings, explain, merge, parse, read_yaml
from tasks.environment import make_home

_POSITIONAL = {"game": str | None, "games": list[str] | None}


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, TextIOWrapper):  # an ASCII terminal must not fail a finished run
        sys.stdout.reconfigure(errors="replace")
    try:
        _app(sys.argv[1:2])(sys.argv[1:], print_error=False, exit_on_error=False)
    except CycloptsError as error:
        cause = error.__cause__
        lines = explain(cause) if isinstance(cause, ValidationError) else [hide_urls(str(error))]
        _fail("\n".join(lines), 2)
    except Withheld as error:
        _fail(error.reason, 2)
    except InputError as error:
        _fail(error, 2)
    except (StepFailed, OSError) as error:
        _fail(error, 1)
    except KeyboardInterrupt:
        _fail("Stopped. Finished work is kept: run the same command to resume.", 130)
    finally:
        gc.freeze()  # or Python spends seconds collecting garbage on its way out


def _fail(message: object, status: int) -> None:
    print(message, file=sys.stderr)
    sys.exit(status)


def _app(chosen: list[str]) -> App:
    app = App(
        name="msdmt",
        help="Churn, payment and play styles from game logs.",
        help_format="plaintext",
        default_parameter=Parameter(negative_iterable=(), negative_none=(), consume_multiple=True),
        suppress_keyboard_interrupt=False,
    )
    for place, command in enumerate([*COMMANDS, *SERVICES]):
        start = partial(_run_flow if command in COMMANDS else _run_service, command)
        # Flags are slow to build, so only the chosen command gets its own.
        handler = _handler(command.options, start) if command.name in chosen else lambda: None
        app.command(handler, name=command.name, help=command.summary, sort_key=place)
    return app


def _handler(model: type[Settings], start: Callable[[Any], None]) -> Callable[..., None]:
    positional = [name for name in model.model_fields if name in _POSITIONAL]

    def handle(*games: Any, config: Path | None = None, **groups: BaseModel | None) -> None:
        given = {name: value for name, value in zip(positional, games, strict=False) if value}
        for flags in filter(None, groups.values()):
            given |= flags.model_dump(exclude_unset=True, by_alias=True)
        values = merge(read_yaml(config), given) if config else given
        for name, field in model.model_fields.items():
            if field.is_required() and name not in values:
                flag = "GAME" if name in positional else f"--{name}"
                raise InputError(f"{flag} is missing. {field.description}")
        start(parse(model, values, config or "options"))

    def argument(name: str, kind: Any, annotation: Any, /, **details: Any) -> Argument:
        annotated: Any = Annotated[annotation, Parameter(**details)]
        return Argument(name, kind, default=None, annotation=annotated)

    names = model.in_order() if issubclass(model, Options) else list(model.model_fields)
    flags = [name for name in names if name not in positional]
    compute = [
        name for name in flags if issubclass(model, Compute) and name in Compute.model_fields
    ]
    groups = {"Options": [name for name in flags if name not in compute], "Workers": compute}
    titles = {title: Group(title, sort_key=place) for place, title in enumerate(groups)}
    keyword = Argument.KEYWORD_ONLY
    arguments = [
        argument(
            name,
            Argument.POSITIONAL_ONLY,
            _POSITIONAL[name],
            help=model.model_fields[name].description,
        )
        for name in positional
    ]
    about = "A YAML file of these options. Flags override it."
    arguments.append(argument("config", keyword, Path | None, help=about, group=titles["Options"]))
    arguments += [
        argument(title.lower(), keyword, _flags(model, names), name="*", group=titles[title])
        for title, names in groups.items()
        if names
    ]
    handle.__signature__ = Signature(arguments)  # type: ignore[attr-defined]
    handle.__annotations__ = {each.name: each.annotation for each in arguments}
    return handle


def _flags(model: type[Settings], names: list[str]) -> type[BaseModel]:
    """Those fields of `model`, with none required, since --config may hold them."""
    fields: dict[str, Any] = {}
    for name in names:
        field = model.model_fields[name]
        optional = Field(None, description=field.description)
        kind: Any = field.annotation
        fields[name] = (kind | None, optional) if field.is_required() else (kind, field)
    return create_model("Flags", __base__=Settings, **fields)


def _run_flow(command: Command, options: Any) -> None:
    options = options.model_copy(
        update={"out": options.out or Path.cwd() / "results" / command.name}
    )
    options.check()
    make_home()
    from flows.runtime.server import check_server, connected

    with connected():
        flow = command.load()  # while the server starts
        check_server()
        flow(options)


def _run_service(command: Command, options: Settings) -> None:
    command.load()(options)
