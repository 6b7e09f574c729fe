"""The order in which the schema wants a part's children. Any other makes Excel repair the file."""

from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.markup import Element, local_name

_ORDERS = {
    "worksheet": """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr
        sheetProtection protectedRanges scenarios autoFilter sortState dataConsolidate
        customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations hyperlinks
        printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties
        cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture
        oleObjects controls webPublishItems tableParts extLst""",
    "workbook": """fileVersion fileSharing workbookPr workbookProtection bookViews sheets
        functionGroups externalReferences definedNames calcPr oleSize customWorkbookViews
        pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr webPublishObjects
        extLst""",
    "metadata": """metadataTypes metadataStrings mdxMetadata futureMetadata cellMetadata
        valueMetadata extLst""",
    "styleSheet": """numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles
        colors extLst""",
    "font": """b i strike condense extend outline shadow u vertAlign sz color name family charset
        scheme""",
    "border": "start end left right top bottom diagonal vertical horizontal",
    "xf": "alignment protection extLst",
}


def child(parent: Element, tag: str) -> Element:
    """The child with this name, which is inserted if it is missing."""
    found = parent.find("{*}" + local_name(tag))
    return insert(parent, tag) if found is None else found


def insert(parent: Element, tag: str) -> Element:
    """A new child in the place that the schema gives it, after any others of its name."""
    order = _ORDERS[local_name(parent.tag)].split()
    later = order[order.index(local_name(tag)) + 1 :]
    element = markup.add(parent, local_name(tag))
    for sibling in parent:
        # Alternate content stands in the place of what it wraps.
        wrapped = sibling.findall("*/*") if local_name(sibling.tag) == "AlternateContent" else []
        if local_name((wrapped or [sibling])[0].tag) in later:
            sibling.addprevious(element)
            break
    return element


def put_in_order(parent: Element) -> None:
    ranks = {tag: rank for rank, tag in enumerate(_ORDERS[local_name(parent.tag)].split())}
    parent[:] = sorted(parent, key=lambda element: ranks.get(local_name(element.tag), len(ranks)))
