"""A solution as Python programs get it, and writing it into its workbook."""

from sheetfit.i18n.messages import Message
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Block, Figure, Paragraph, Recipe, Report, ReportTable
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.optimisation.sheets import ReportSheets
from sheetfit.reports.optimisation.tables import SolverTable, SolverTables
from sheetfit.reports.result import ReportResult
from sheetfit.solver.solving import Optimum
from sheetfit.xlsx.document import Document


class SolverResult(ReportResult):
    """What Solver or Goal Seek found. It shows as the Answer and Sensitivity reports."""

    def __init__(self, report: Report, inputs: Snapshot, optimum: Optimum, value: float) -> None:
        super().__init__(lambda: report, inputs)
        cells = map(str, optimum.problem.variables)
        self.variables: dict[str, float] = dict(zip(cells, optimum.point.tolist()))
        self.objective: float | None = value if optimum.problem.model.objective else None
        self.method: str = optimum.method
        self.optimum: str = optimum.kind  # "global", "local", "near" or "feasible"
        self.sheets: list[str] = []  # the reports that were added


def write_solution(
    document: Document, optimum: Optimum, report: bool, language: str
) -> SolverResult:
    """Put the optimum into the variable cells, with the reports if they are asked for."""
    workbook, model = document.workbook, optimum.problem.model
    words = ReportWording(language, "solver")
    tables = SolverTables(workbook, optimum, words)
    answer = tables.changes()
    if report:
        answer.append(tables.constraints())
    sensitivity = tables.sensitivity() if report else []
    remarks = [remark.worded(language) for remark in _remarks(optimum, report and not sensitivity)]
    shown = [_block(table, words) for table in answer]
    shown += [_block(table, words, words("sensitivity_title")) for table in sensitivity]
    blocks: list[Block] = [Paragraph("result", remarks), *(table for table in shown if table.rows)]
    value = float(tables.outputs[0])
    facts = {
        "sheet": model.sheet,
        "method": optimum.method,
        "optimum": optimum.kind,
        "objective": value if model.objective else None,
    }
    title = words("goal_seek" if optimum.method == "goal-seek" else "solver")
    described = Report(title, title, words, {}, blocks, Recipe("solver", {}, []), facts=facts)
    result = SolverResult(described, Snapshot(workbook, []), optimum, value)
    variables = [(workbook.sheet(name), area) for name, area in model.variables]
    workbook.write_flat(variables, optimum.point)
    if report:
        sheets = ReportSheets(document, model.sheet, words)
        result.sheets.append(sheets.add_answer(answer, remarks))
        if sensitivity:
            result.sheets.append(sheets.add_sensitivity(sensitivity))
    return result


def _remarks(optimum: Optimum, lacks_sensitivity: bool) -> list[Message]:
    """What kind of solution it is, how it was found, and what was assumed."""
    if optimum.method == "goal-seek":
        return [Message("solver.goal_reached")]
    remarks = [
        Message(f"solver.is_{optimum.kind}", gap=optimum.gap),
        Message(f"solver.by_{optimum.method.replace('-', '_')}"),
    ]
    if optimum.problem.assumes_non_negative:
        remarks.append(Message("solver.assumed_non_negative"))
    if lacks_sensitivity:
        remarks.append(Message("solver.no_sensitivity"))
    return remarks


def _block(table: SolverTable, words: ReportWording, prefix: str = "") -> ReportTable:
    """A table for the terminal, the page and JSON."""
    columns = table.columns
    return ReportTable(
        table.key,
        [[Figure(list(column)) for column in columns.values()]] if columns["cell"] else [],
        [words(name).replace("|", " ") for name in columns],
        prefix + table.title,
        fields=list(columns),
    )
