"""Regular expressions for a formula's tokens, and the precedence (rank) of its operators."""

# Excel takes nearly anything outside ASCII as a letter.
NAME_CHARACTER = r"[^\s\x00-\-/:->@\[\]^`{-~]"
NAME = rf"(?![0-9.?]){NAME_CHARACTER}++"
TEXT = r'"(?:[^"]++|"")*+"'
QUOTED_SHEET = r"'(?:[^']++|'')++'"
_IN_BRACKETS = r"[^\[\]']++|'[\s\S]"
BRACKETS = rf"\[(?:{_IN_BRACKETS}|\[(?:{_IN_BRACKETS})*+\])*+\]"

# Up to XFD and 1048576. Whatever lies beyond is a name.
COLUMN = r"(?ai:[A-W][A-Z]{2}|X[A-E][A-Z]|XF[A-D]|[A-Z]{1,2})"
ROW = r"(?a:0*+(?:[1-9]\d{0,5}+|10[0-3]\d{4}|104[0-7]\d{3}|1048[0-4]\d\d|10485[0-6]\d|104857[0-6]))"
CELL = rf"\$?{COLUMN}\$?{ROW}"
_TO = r"\.?:\.?"
RANGE = (
    rf"(?:{CELL}(?:{_TO}{CELL})?|\$?{COLUMN}{_TO}\$?{COLUMN}|\$?{ROW}{_TO}\$?{ROW})"
    rf"(?!{NAME_CHARACTER}|[(!\[$])"
)

INFIX_RANKS = {
    **dict.fromkeys(("=", "<>", "<", "<=", ">", ">="), 1),
    "&": 2,
    "+": 3,
    "-": 3,
    "*": 4,
    "/": 4,
    "^": 5,
    ",": 9,
    " ": 10,
    ":": 11,
}
PREFIX_RANKS = {"+": 7, "-": 7, "@": 8}
POSTFIX_RANKS = {"%": 6, "#": 12}
REFERENCE_OPERATORS = (":", " ", ",", "#")
BINDING_FORMS = ("LAMBDA", "LET")  # they bind names, and so are no declared functions
# The operators that files spell as functions.
FILE_OPERATORS = {"SINGLE": "@", "ANCHORARRAY": "#"}
