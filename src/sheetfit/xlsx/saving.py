"""Saving: patching a copy of the package with all that has changed since it was loaded."""

from sheetfit.i18n.messages import Message
from sheetfit.xlsx.cells.changes import changes_in
from sheetfit.xlsx.cells.metadata import Metadata
from sheetfit.xlsx.cells.writing import CellWriter
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.copies.edits import Edits
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts import prefixes, workbook_part
from sheetfit.xlsx.parts.shared_strings import erase_texts


def patched_package(document: LoadedFile, recalculated: bool) -> tuple[Package, list[Message]]:
    """The package to save, and notes on what the user should know of it."""
    workbook = document.workbook
    if workbook.names.tables:
        save_tables(document)
    if workbook.names.defined != document.saved_names:
        workbook_part.save_names(document.package, workbook)
        document.saved_names = dict(workbook.names.defined)
    workbook.calculate()
    if workbook.is_edited:
        from sheetfit.xlsx.copies.hyperlinks import remove_stale_links

        for part in document.sheet_parts.values():
            remove_stale_links(document.package, workbook, part)
    package, edits = document.package.copy(), Edits(workbook)
    metadata, writers = Metadata(package), []
    lacking = prefixes.lacking_in_cells(workbook)
    for sheet, part in document.sheet_parts.items():
        changes, prefixed = None, {}
        if sheet.runs or sheet.edited or part.is_restyled:
            results = sheet.values if recalculated else workbook.results_to_save(sheet)
            prefixed = prefixes.prefixed_runs(workbook, sheet, lacking)
            changes = changes_in(sheet, results, part.styles.new, part.shared, prefixed.values())
            edits.add(sheet, results, changes)
        prefixes.prefix_rules(workbook, part)
        if changes is not None or part.has_new_frame:
            writers.append(CellWriter(sheet, workbook.texts, metadata, prefixed))
            package.write(part.part, part.patched(changes, writers[-1]))
    # Excel repairs a file whose calculation chain is out of date, but rebuilds a missing one.
    if any(writer.has_changed_formulas for writer in writers):
        package.remove(package.find("calcChain") or "")
    # A request that the file came with stays while any saved result stands in for our own.
    lacks_results = bool(workbook.failure_count) and edits.lacks_results
    is_known = lacks_results or (writers and not workbook.failure_count)
    if is_known and lacks_results != workbook_part.calculates_on_opening(document.package):
        workbook_part.calculate_on_opening(package, lacks_results)
    prefixes.prefix_names(package, workbook)
    return package, _update_copies(document, package, edits) if edits.has_changes else []


def save_tables(document: LoadedFile) -> None:
    from sheetfit.xlsx.parts.tables import save_table
    from sheetfit.xlsx.table_headers import update_headers

    tables = document.workbook.names.tables
    for table in list(tables.values()):
        update_headers(document, table, is_new=table.name not in document.loaded_tables)
    for table in tables.values():
        save_table(document.package, document.sheet_parts[table.sheet], document.workbook, table)


def _update_copies(document: LoadedFile, package: Package, edits: Edits) -> list[Message]:
    """Update the parts that hold copies of cells, and return notes on those that cannot be."""
    from sheetfit.xlsx.copies import pivots

    erase_texts(package, document.shared_texts, edits.removed_texts)
    if any("drawing" in part.lower() for part in package):
        from sheetfit.xlsx.copies.chart_caches import ChartCaches

        caches = ChartCaches(package, edits, document.number_format)
        caches.update_charts()
        for sheet, part in document.sheet_parts.items():
            caches.update_text_boxes(sheet, part.part)
    return pivots.refresh_on_opening(package, edits)
