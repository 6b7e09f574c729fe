"""Each verdict's colour, which is the same in workbooks and on pages."""

FILLS = {
    "correct": "C9EBCF",
    "follow-through": "CDE3F7",
    "typed-in": "FCDDB0",
    "wrong": "F8C4C4",
    "missing": "E2E2E2",
    "review": "FFF3A3",
}
