"""An option that is given twice is used twice or refused."""

import click
import pytest

from sheetfit.cli import group

GROUP = click.Context(group.sheetfit)
SINGLE = [
    (name, option.opts[0], option.nargs)
    for name in group.COMMANDS
    for option in group.sheetfit.get_command(GROUP, name).params
    if isinstance(option, click.Option) and not (option.multiple or option.is_flag)
]


@pytest.mark.parametrize(("command", "option", "count"), SINGLE)
def test_an_option_for_one_value_is_refused(command, option, count, capsys):
    assert group.run([command, option, *"1" * count, option, *"2" * count]) == group.REFUSED
    assert "is given 2 times" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        "regress a.xlsx --intercept --no-intercept",
        "recalc a.xlsx -o b.xlsx --out=c.xlsx",
        "eval -1+2 --seed 1 --seed 2",
    ],
)
def test_other_spellings_are_repeats_too(arguments, capsys):
    assert group.run(arguments.split()) == group.REFUSED
    assert "is given 2 times" in capsys.readouterr().err


def test_a_flag_may_be_repeated():
    assert group.run(["eval", "1+1", "--json", "--json"]) == 0
