"""The `sheetfit` command: a thin layer on the Python interface, with one module a command."""

import gc
import os
import sys
from collections import Counter
from importlib import import_module

import click

from sheetfit.cli import console
from sheetfit.cli.wording import worded
from sheetfit.errors import SheetfitError

COMMANDS = (
    "eval",
    "recalc",
    "check",
    "fill",
    "regress",
    "refresh",
    "analyze",
    "grade",
    "functions",
)
REFUSED, INTERRUPTED = 2, 130


class _Text(click.types.StringParamType):
    """Any argument but a path, which must keep its bytes."""

    def convert(self, value: object, *_: object, **__: object) -> str:
        return console.legible(value)


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"{__name__}.{cmd_name}").command
        for parameter in command.params:
            if parameter.type is click.STRING:
                parameter.type = _Text()
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name, ignore_unknown_options=True), rest)
        return name, command, rest


def _refuse_repeats(ctx: click.Context, arguments: list[str]) -> None:
    """Refuse an option that is given twice but takes one value, since click keeps only the last."""
    *_, given = ctx.command.make_parser(ctx).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if count == 1 or not isinstance(option, click.Option) or option.multiple:
            continue
        if option.secondary_opts or not option.is_flag:
            names = "/".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{names} is given {count} times; give it once", ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sheetfit")
def sheetfit() -> None:
    """Excel's regression work without Excel."""


def run(arguments: list[str] | None = None) -> int:
    """Run a command, and give its exit code."""
    try:
        # On Windows, click would take the * and $ of a formula for wildcards and variables.
        code = sheetfit.main(
            arguments, "sheetfit", standalone_mode=False, windows_expand_args=False
        )
        return code or 0
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
    except click.UsageError as mistake:
        where = mistake.ctx.command_path if mistake.ctx else "sheetfit"
        _tell(f"{' '.join(mistake.format_message().split()).rstrip('.')}; see `{where} --help`")
    except SheetfitError as refusal:
        _tell(refusal)
    except MemoryError:
        _tell("there is not enough memory for this; try a smaller input")
    except click.Abort:
        return INTERRUPTED
    return REFUSED


def main() -> None:
    # Starting BLAS threads costs more than they save, and batches have a process for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 50)
    bytes(16 << 20)  # once it has freed a block this large, glibc reuses memory for smaller arrays
    console.prepare_streams()
    try:
        code = run()
    except Exception as fault:  # Python's own exit code, 1, would say that the job was done
        if sys.flags.dev_mode:
            raise
        _tell(f"a fault in sheetfit stopped it ({fault!r}); set PYTHONDEVMODE=1 to see where")
        code = REFUSED
    gc.freeze()  # spares the last collection at exit
    sys.exit(code)


def _tell(message: object) -> None:
    click.echo(f"sheetfit: {console.legible(worded(message))}", err=True)
