"""Conditional formats: adding and removing rules that are formulas."""

from collections.abc import Sequence

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.xlsx.container.markup import add
from sheetfit.xlsx.container.schema_order import insert
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts.stylesheet import Style


def add_formula_rule(
    document: LoadedFile, sheet: Sheet, areas: Sequence[Area], formula: str, style: Style
) -> None:
    """Give the areas the style's font and number format while the formula is true."""
    frame, index = document.frame(sheet), document.stylesheet.differential(style)
    last = max((int(rule.get("priority", 0)) for rule in frame.iter("{*}cfRule")), default=0)
    holder = insert(frame, "conditionalFormatting")
    holder.set("sqref", " ".join(map(str, areas)))
    rule = add(holder, "cfRule", type="expression", dxfId=index, priority=last + 1)
    add(rule, "formula").text = formula


def remove_rules_using(document: LoadedFile, sheet: Sheet, text: str) -> None:
    """Remove the rules whose formula contains the text."""
    frame = document.frame(sheet)
    for holder in frame.findall("{*}conditionalFormatting"):
        for rule in holder.findall("{*}cfRule"):
            if text in rule.findtext("{*}formula", ""):
                holder.remove(rule)
        if holder.find("{*}cfRule") is None:
            frame.remove(holder)
