"""The most that sheetfit takes on. docs/limits.md gives the reasons."""

# Excel's own limits.
ROWS = 1_048_576
COLUMNS = 16_384
FORMULA_LENGTH = 8_192
FORMULA_NESTING = 64
FORMULA_TEXT_LENGTH = 255
TEXT_LENGTH = 32_767

# Ours.
UNPACKED_BYTES = 2_000_000_000
CELLS = 100_000_000
ARRAY_CELLS = 50_000_000
PREDICTORS = 1_000
VARIABLES = 250  # of an analysis tool
DESIGN_CELLS = 5_000  # samples times columns, in a two-factor analysis with replication
MATRIX_SIDE = 3_000  # of a square one; MMULT may take as many steps on other shapes
CHARACTERS = 500_000_000  # in all the different texts of a workbook
LAMBDA_CALLS = 500_000  # by name, for one cell
LOOPS = 50  # circular references that are traced through one filled formula
PATTERN_SECONDS = 1  # for one regular expression on one text
PATTERN_REPEATS = 100_000
SOLVER_VARIABLES = 100_000
