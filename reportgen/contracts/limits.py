"""The most that reportgen takes on. Input past a limit is refused before it costs time or memory."""

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
MAX_FILE_BYTES = 2_000_000_000
MAX_ENCODED_COVARIATES = 500
MAX_GROUPS = 1_000
MAX_ARMS = 10
MAX_LANDMARKS = 12
MAX_SECONDARY = 30
MAX_SUBGROUPS = 100
MAX_STATED = 20
MAX_SENSITIVITY_VALUES = 12

LEAST_SHOWN = 5
"""The fewest patients who must share a label, or lie behind a summary, for it to be published."""

MAX_STUDY_BYTES = 1_000_000
MAX_STUDY_DEPTH = 20
MAX_STUDY_VALUES = 50_000
MAX_RULE_BYTES = 100_000_000

MAX_SHEET_CELLS = 50_000_000
# A workbook is refused when it unpacks past both of these. Honest ones unpack about tenfold.
MAX_UNPACKED_RATIO = 100
MAX_UNPACKED_BYTES = 20_000_000
