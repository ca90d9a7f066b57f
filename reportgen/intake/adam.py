"""What ADaM's standard names say about a variable."""

import re

ARM_COLUMNS = ("TRT01P", "TRTP", "ARM", "TRT01A", "TRTA", "ACTARM")
"""Planned before actual."""
POPULATION_FLAGS = ("ITTFL", "FASFL", "RANDFL", "SAFFL", "PPROTFL", "EFFFL")
OCCURRENCE_COLUMNS = ("AETERM", "AEDECOD", "AESEQ", "TRTEMFL")
"""These mark a file with a row for each adverse event."""
GROUP_COLUMNS = ("SITEID", "SITEGR1", "COUNTRY", "REGION1")

_POST_BASELINE = re.compile(
    r"(TRT|TR\d\d|TRT\d\d|AP\d\d)[SE](DT|DTM|TM|DTF|TMF|DY)|TRTDUR\w*|(CUM|AVG)(DOSE|DD)"
    r"|EO[ST](STT|DT|DTM|DY|REAS\w*|FL)|EOT\d\dSTT|DC[ST]?REAS\w*|DCDECOD|DISCONFL|DSRAEFL|DTH\w*|ADTHAUT|LDDTH\w*|LSTALV\w*|LST\w*DT"
    r"|COMP\w*FL|(SAF|EFF|PPROT|AEWITH)FL|VISNUMEN|RFX?ENDTC?|RFXSTDTC|RFPENDTC|FRVDT"
    r"|AVALC?|AVALCAT\d|P?CHG|CNSR|EVNTDESC|CNSDTDSC|ADTM?|ADY|SRC(DOM|VAR|SEQ)|ANL\d\dFL"
)
_ARM = re.compile(r"(ACT)?ARM(CD|N)?|TRT(\d\d)?[PA]N?|TRTSEQ[PA]N?|TR\d\d[PA]G\dN?")
_ROW_KEY = re.compile(r"A?VISIT(N|NUM)?|ATPTN?|ANL\d\dFL|DTYPE|REDCAP_(EVENT_NAME|REPEAT_\w+)")
_BOOKKEEPING = re.compile(
    r"STUDYID|U?SUBJID|INV(ID|NAM)|PARAM(CD|N)?|\w*SEQ|(AGE|AVAL)U|\w*(DT|DTC|DTM|DTF)|(ITT|FAS|RAND|ENRL)FL"
)


def is_post_baseline(name: str) -> bool:
    return bool(_POST_BASELINE.fullmatch(name.upper()))


def is_parameter(name: str) -> bool:
    return name.strip().upper() in ("PARAMCD", "PARAM", "PARAMN")


def chooses_rows(name: str) -> bool:
    """Whether it tells a patient's rows apart, in ADaM or in REDCap, even where each has only one left."""
    return is_parameter(name) or bool(_ROW_KEY.fullmatch(name.strip().upper()))


def is_flag(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Z][A-Z0-9]{0,5}FL", name.strip().upper()))


def is_arm(name: str) -> bool:
    return bool(_ARM.fullmatch(name.upper()))


def is_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(name.upper()))
