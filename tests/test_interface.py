"""The public names: their types, their pickling, and what using them imports."""

import ast
import inspect
import pickle
import re
import subprocess
import sys

import pytest

import sheetfit
from tests.places import ROOT, WORKBOOKS

CARS = WORKBOOKS / "bruktbiler.xlsx"


def public_annotations(node):
    """Those of a function, or of a class's fields and methods. A missing one counts as Any."""
    if isinstance(node, ast.ClassDef):
        for member in node.body:
            yield from public_annotations(member)
    elif isinstance(node, ast.AnnAssign):
        yield ast.unparse(node.target), ast.unparse(node.annotation)
    elif isinstance(node, ast.FunctionDef) and not re.match("_[^_]|__reduce", node.name):
        arguments = [each for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg)]
        types = [each.annotation for each in arguments if each.arg not in ("self", "cls")]
        for annotation in [*types, node.returns]:
            yield node.name, ast.unparse(annotation) if annotation else "Any"


@pytest.mark.parametrize("name", sheetfit.__all__)
def test_no_public_signature_has_any(name):
    exported = getattr(sheetfit, name)
    if not exported.__module__.startswith("sheetfit") or exported.__module__.endswith("types"):
        assert not re.search(r"(?<!dtype\[)typing\.Any(?!, \.\.\.)", repr(exported))  # an alias
        return
    [definition] = ast.parse(inspect.cleandoc("\n" + inspect.getsource(exported))).body
    loose = {pair for pair in public_annotations(definition) if re.search(r"\bAny\b", pair[1])}
    assert loose <= {("to_json", "dict[str, Any]")}  # the usual type of a JSON object


def test_type_checkers_see_the_names_that_programs_get():
    stub = ast.parse((ROOT / "src/sheetfit/__init__.pyi").read_text("utf-8"))
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    declared = {name.asname: node.module for node in imports for name in node.names}
    exported = {name: f"sheetfit.{module}" for name, module in sheetfit._MODULE_OF.items()}
    assert declared == exported | {"limits": "sheetfit"}


def copy_of(result):
    return pickle.loads(pickle.dumps(result))


def test_reports_survive_pickling():
    book = sheetfit.open(CARS)
    fit = book.regress(y="Pris", x="Kjørelengde", to=True)
    assert round(copy_of(fit).predict(10).estimate, 2) == 167.62
    for report in (fit, book.analyze("descriptive", "Pris"), book.check(), *book.refresh()):
        assert copy_of(report).to_json() == report.to_json()
        assert str(copy_of(report)) == str(report)


def test_other_results_survive_pickling():
    book = sheetfit.open(CARS)
    appended = book.append("Kjørelengde,Pris\n17,80\n".encode())
    book["H1"] = "=H1"
    [problem] = book.recalc()
    assert (copy_of(appended), copy_of(problem)) == (appended, problem)
    assert copy_of(problem).worded("nb") == problem.worded("nb") != str(problem)
    grades = sheetfit.grade(CARS, {"a.xlsx": CARS.read_bytes()})
    assert copy_of(grades).to_json() == grades.to_json()


@pytest.mark.parametrize("job", [["recalc"], ["fill", "--set", "H1", "=SUM(A2:A9)"]], ids=str)
def test_a_plain_job_imports_only_what_it_needs(job, tmp_path):
    program = (
        "import sys, sheetfit.cli as cli; assert not cli.run(sys.argv[1:]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, *job, CARS, "-o", tmp_path / "out.xlsx"]
    modules = subprocess.check_output(command, text=True).split()
    ours = (
        r"sheetfit\.(reports|grading|audit|toolpak\.(inputs|refitting)|data\.(appending|dataset))"
    )
    unneeded = re.compile(rf"{ours}|(scipy|openpyxl|matplotlib|pandas|rich|loky|formulas)$")
    assert list(filter(unneeded.match, modules)) == []
