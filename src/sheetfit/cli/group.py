"""The group of all commands, and the exit code and message for each way that one can end."""

from collections import Counter
from importlib import import_module

import click

from sheetfit.cli import console, tuning, wording
from sheetfit.errors import DEBUG, SheetfitError
from sheetfit.i18n.messages import Message

COMMANDS = (
    "eval",
    "recalc",
    "check",
    "complete",
    "fill",
    "regress",
    "refresh",
    "analyze",
    "solve",
    "handout",
    "grade",
    "app",
    "functions",
)
REFUSED, INTERRUPTED = 2, 130


class _TextArgument(click.types.StringParamType):
    """Any argument but a path, which must keep its bytes."""

    def convert(self, value: object, *_: object, **__: object) -> str:
        return console.decoded(str(value))


class _LazyGroup(click.Group):
    """The group of commands, which imports only the one that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"sheetfit.cli.{cmd_name}").command
        if wording.LANGUAGE_OPTION not in command.params:
            command.params.append(wording.LANGUAGE_OPTION)
        for parameter in command.params:
            if parameter.type is click.STRING:
                parameter.type = _TextArgument()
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
    values, _, given = ctx.command.make_parser(ctx).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if count == 1 or not isinstance(option, click.Option) or option.multiple:
            continue
        if option.secondary_opts or not option.is_flag:
            names = "/".join([*option.opts, *option.secondary_opts])
            wording.given_language.set(values.get("language"))  # its callback has not run yet
            raise SheetfitError("command.repeated_option", names=names, count=count)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sheetfit")
def sheetfit() -> None:
    """Excel's regression work without Excel."""


def run(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    wording.given_language.set(None)
    try:
        # On Windows, click would take the * and $ of a formula for wildcards and variables.
        code = sheetfit.main(
            arguments, "sheetfit", standalone_mode=False, windows_expand_args=False
        )
        return code or 0
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
        return REFUSED
    except click.UsageError as mistake:
        path = mistake.ctx.command_path if mistake.ctx else "sheetfit"
        cause = " ".join(mistake.format_message().split()).rstrip(".")
        return _refuse(Message("command.usage", cause=cause, path=path))
    except SheetfitError as refusal:
        return _refuse(refusal)
    except MemoryError:
        return _refuse(Message("command.no_memory"))
    except click.Abort:
        return INTERRUPTED


def run_as_program() -> int:
    """Run the process's own command line, on whatever streams it has."""
    console.prepare_streams()
    try:
        tuning.prepare_heap()
        return run()
    except KeyboardInterrupt:  # before click was there to catch it
        return INTERRUPTED
    except Exception as fault:  # Python's own exit code, 1, would say that the job was done
        if DEBUG:
            raise
        return _refuse(Message("command.fault", fault=repr(fault)))


def _refuse(cause: Message | SheetfitError) -> int:
    click.echo(f"sheetfit: {wording.worded(cause)}", err=True)
    return REFUSED
