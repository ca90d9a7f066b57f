"""What a format says beyond its cells' text. All the data are simulated."""

import csv
import gzip
import json
import zipfile
from datetime import timedelta
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from reportgen.cli import main
from reportgen.errors import DataError
from reportgen.intake import load_cohort
from reportgen.intake.faults import Faults
from reportgen.intake.readers import read_table
from reportgen.intake.readers.frames import typed_column
from reportgen.intake.readers.meaning import in_unit


def rows_of(frame):
    return frame.astype(object).to_numpy().tolist()


def sheet(trial, frame=None, formats=None, headings=None, merges=(), others=None):
    """A workbook whose last sheet holds the patients."""
    frame = trial.frame if frame is None else frame
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in {**(others or {}), "Data": [*(headings or [list(frame)]), *rows_of(frame)]}.items():
        own = book.create_sheet(name)
        for row in rows:
            own.append(row)
    for cell, code in (formats or {}).items():
        own[cell].number_format = code
    for cells in merges:
        own.merge_cells(cells)
    book.save(trial.folder / "trial.xlsx")
    return trial.folder / "trial.xlsx"


def open_document(trial, cells):
    """The frame as an .ods, with the XML of some cells given: {(row, column): XML}."""

    def xml(row, column, value):
        if (row, column) in cells:
            return cells[row, column]
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    records = [dict(zip(trial.frame, trial.frame, strict=True)), *trial.frame.to_dict("records")]
    rows = "".join(
        f"<table:table-row>{''.join(xml(row, *cell) for cell in record.items())}</table:table-row>"
        for row, record in enumerate(records, -1)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(trial.folder / "trial.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return trial.folder / "trial.ods"


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))
    return path


@pytest.mark.parametrize("column", ["id", "arm", "died", "region", "time"])
@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#WERT!", "Err:502"])
def test_a_spreadsheets_error_is_refused_in_any_column_used(trial, column, error):
    frame = trial.changed(column, {3: error})
    for source in (frame, sheet(trial, frame)):
        assert f'"{column}": a spreadsheet\'s error stands in place of a value: row 5' in trial.refusal(
            source, id="id"
        )


def test_an_error_in_a_filter_does_not_drop_the_patient(trial):
    frame = trial.frame.assign(flag=["#NAME?"] * 9 + ["Y"] * 51)
    assert "a spreadsheet's error" in trial.refusal(frame, where={"flag": "Y"})


def test_the_line_that_the_refusal_gives_makes_an_error_missing(trial):
    path = sheet(trial, trial.changed("region", dict.fromkeys(range(6), "#VALUE!")))
    line = next(part for part in trial.refusal(path).split("`") if part.startswith("missing: "))
    assert trial.load(path, **yaml.safe_load(line)).checks.covariates[2].missing == 6


def test_errors_in_other_columns_and_other_patients_do_no_harm(trial):
    others = trial.frame[:6].assign(id=list("abcdef"), arm="Screen failure", region="#REF!", age="=1/0")
    frame = pd.concat([trial.frame, others]).assign(ratio="#DIV/0!", total="=E2+F2", room="#12")
    assert trial.load(sheet(trial, frame)).patients.analysed == 60


@pytest.mark.parametrize("column", ["age", "region", "died"])
def test_a_formula_with_no_saved_result_is_not_a_gap(trial, column):
    path = sheet(trial, trial.changed(column, {2: "=C2"}), others={"Notes": [["=1+1"]]})
    assert f'"{column}": a formula has no saved result: row 4 ' in trial.refusal(path)


def test_the_zero_that_a_library_saves_for_every_formula_is_no_result(trial):
    path = sheet(trial, trial.changed("marker", {2: "=C2", 3: "=C3"}))
    assert "a formula has no saved result" in trial.refusal(rewritten(path, b"<v></v>", b"<v>0</v>"))
    rewritten(path, b'fullCalcOnLoad="1"', b"")  # as a spreadsheet program saves it
    assert trial.load(path).cohort.covariates.values[2:4, 1].tolist() == [0, 0]


def test_a_formula_whose_result_is_empty_text_is_a_gap(trial):
    path = sheet(trial, trial.changed("marker", {2: '=""'}))
    assert trial.load(rewritten(path, b'<c r="F4"', b'<c t="str" r="F4"')).checks.covariates[1].missing == 1


@pytest.mark.parametrize("code", ["0%", "0.00%", "0.0%;[Red]-0.0%"])
@pytest.mark.parametrize("rows", [[7], range(20), range(1, 60)])
def test_percentages_among_plain_numbers_are_refused_until_the_study_says(trial, code, rows):
    frame = trial.changed("age", {row: trial.frame["age"][row] / 100 for row in rows})
    path = sheet(trial, frame, {f"E{row + 2}": code for row in rows})
    assert "percent: shown" in trial.refusal(path)
    trial.assert_clean(load_cohort(trial.study(data={"file": path, "percent": "shown"})))
    stored = load_cohort(
        trial.study(data={"file": path, "percent": "stored"}, covariates={"age": {"range": [0, 99]}})
    )
    assert stored.cohort.covariates.values[:, 0].tolist() == frame["age"].tolist()


@pytest.mark.parametrize("rows", [range(20), range(60)])
def test_fractions_that_only_differ_in_format_are_read_as_stored(trial, rows):
    frame = trial.frame.assign(age=trial.frame["age"] / 100)
    loaded = trial.load(sheet(trial, frame, {f"E{row + 2}": "0%" for row in rows}))
    assert loaded.cohort.covariates.values[:, 0].tolist() == frame["age"].tolist()
    assert any("57% is 0.57" in note for note in loaded.checks.notes)


def test_a_percent_sign_that_is_only_printed_scales_nothing(trial):
    path = sheet(trial, formats={"E2": '0"%"', "E3": "0\\%"})
    trial.assert_clean(load_cohort(trial.study(data={"file": path, "percent": "shown"})))


def test_an_open_document_tells_the_same(trial):
    percent = '<table:table-cell office:value-type="percentage" office:value="0.57"/>'
    assert "percentages" in trial.refusal(open_document(trial, {(4, "age"): percent}))
    formula = '<table:table-cell table:formula="of:=1+1"/>'
    assert "no saved result: row 6 " in trial.refusal(open_document(trial, {(4, "age"): formula}))
    cells = {
        (
            0,
            "age",
        ): '<table:table-cell office:value-type="float" office:value="71" table:number-rows-spanned="2"/>',
        (1, "age"): "<table:covered-table-cell/>",
    } | {
        (
            row,
            "time",
        ): f'<table:table-cell office:value-type="time" office:time-value="PT{24 * days}H00M00S"/>'
        for row, days in enumerate(trial.frame["time"])
    }
    cohort = trial.load(open_document(trial, cells)).cohort
    assert cohort.covariates.values[:2, 0].tolist() == [71, 71]
    assert cohort.response.tolist() == trial.frame["time"].tolist()


HEADINGS = {
    "blank under a merge": [
        ["id", "arm", "Follow-up", None, "Baseline", None, None],
        [None, None, "time", "died", "age", "marker", "region"],
    ],
    "repeated above": [
        ["Patient", "Patient", "Outcome", "Outcome", "Baseline", "Baseline", "Baseline"],
        ["id", "arm", "time", "died", "age", "marker", "region"],
    ],
    "mostly above": [
        ["id", "arm", "time", "died", "age", "Screening", None],
        [None, None, None, None, None, "marker", "region"],
    ],
    "three rows under a title": [
        ["Export of 5 May"],
        ["id", "arm", "time", "died", "Baseline", None, None],
        [None, None, None, None, "Measured", None, "region"],
        [None, None, None, None, "age", "marker", None],
    ],
}


@pytest.mark.parametrize("way", HEADINGS)
def test_headings_over_several_rows(trial, way):
    lines = [",".join(cell or "" for cell in row) for row in HEADINGS[way]]
    text = "\n".join([*lines, trial.frame.to_csv(index=False, header=False)])
    for path in (trial.write(text), sheet(trial, headings=HEADINGS[way])):
        loaded = trial.load(path, id="id")
        trial.assert_clean(loaded)
        assert loaded.rows[0] == len(lines) + 1
        assert [column.name for column in read_table(path).columns] == list(trial.frame)  # as `init` reads it


@pytest.mark.parametrize(("upper", "lower"), [(["Baseline", "Week 4"], "marker"), (["marker", None], None)])
def test_a_heading_that_two_columns_share_needs_the_one_above_it(trial, upper, lower):
    frame = trial.frame[["id", "arm", "time", "died", "age", "marker"]].assign(later=trial.frame["age"] / 7)
    below = [lower, lower] if lower else ["Baseline", "Week 4"]
    path = sheet(trial, frame, headings=[["id", "arm", "time", "died", "age", *upper], [None] * 5 + below])
    assert 'no column "marker"' in trial.refusal(path, covariates=["age", "marker"])
    loaded = trial.load(path, covariates=["age", f"{upper[0]} {below[0]}"])
    assert loaded.cohort.covariates.values[:, 1].tolist() == frame["marker"].tolist()


def test_a_first_patient_is_never_taken_for_headings(trial):
    frame = trial.frame.assign(note="seen").rename(columns={"note": ""})
    trial.assert_clean(trial.load(frame))
    assert len(read_table(trial.write("stage,,sex\nII,left,F\nIII,right,M\n"), ["stage", "sex"])) == 2


def test_a_row_of_units_is_kept_beside_each_column(trial):
    path = trial.write(trial.frame.to_csv(index=False).replace("\n", "\n,,weeks,,years,mg,\n", 1))
    assert [column.unit for column in read_table(path).columns] == [
        None,
        None,
        "weeks",
        None,
        "years",
        "mg",
        None,
    ]


LISTED = ["id", "arm", "time", "died", *(f"lab{i}" for i in range(30))]


@pytest.mark.parametrize(
    "codebook",
    [
        [["Variable", "Meaning", "Width"], *([f"v{i}", f"meaning {i}", i] for i in range(80))],
        [["No.", "Name", "Width"], *([i, name, 8] for i, name in enumerate(LISTED))],
        [["Item", "Question", "Answers"], *([f"Q{i}", f"question {i}", "yes or no"] for i in range(90))],
    ],
)  # fmt: skip
def test_a_draft_passes_over_a_codebook(trial, codebook):
    assert read_table(sheet(trial, others={"First": codebook})).sheets == ["Data", "First"]


DURATIONS = {
    "sav": (pyreadstat.write_sav, "DTIME12", 86_400),
    "xpt": (pyreadstat.write_xport, "TIME12.", 86_400),
    "dta": (pyreadstat.write_dta, "%tcHH:MM:SS", 86_400_000),
}


@pytest.mark.parametrize("suffix", [*DURATIONS, "xlsx", "parquet", "frame"])
def test_a_duration_is_read_in_the_studys_unit(trial, suffix):
    path, days = trial.folder / f"trial.{suffix}", trial.frame["time"]
    frame = trial.frame.assign(time=pd.to_timedelta(days, unit="D"))
    if suffix in DURATIONS:
        write, code, per_day = DURATIONS[suffix]
        write(trial.frame.assign(time=days * float(per_day)), path, variable_format={"time": code})
    elif suffix == "xlsx":
        sheet(trial, frame)
    elif suffix == "parquet":
        frame.to_parquet(path)
    source = frame if suffix == "frame" else path
    trial.assert_clean(load_cohort(trial.study(), source))
    in_weeks = load_cohort(trial.study(outcome=trial.outcome(unit="weeks", horizon=200)), source)
    assert in_weeks.cohort.response == pytest.approx(days.to_numpy() / 7)


def test_a_covariate_that_is_a_duration_needs_a_unit(trial):
    frame = trial.frame.assign(age=pd.to_timedelta(trial.frame["age"], unit="min"))
    with pytest.raises(DataError, match="durations need a `unit`"):
        load_cohort(trial.study(), frame)
    covariates = {"age": {"unit": "minutes"}, "marker": None, "region": None}
    trial.assert_clean(load_cohort(trial.study(covariates=covariates), frame))


@given(
    st.lists(st.none() | st.timedeltas(timedelta(days=-9_999), timedelta(days=9_999)), min_size=1, max_size=5)
)
def test_any_duration_survives_its_text(durations):
    durations = [timedelta(hours=45), *durations]
    column = in_unit(typed_column("t", "f", pa.array(durations)), "seconds", Faults("f"))
    expected = [np.nan if one is None else one.total_seconds() for one in durations]
    assert column.cells.to_numpy(zero_copy_only=False) == pytest.approx(expected, abs=1e-5, nan_ok=True)


@pytest.mark.parametrize(
    ("suffix", "code", "number", "text"),
    [
        ("xpt", "DATE9.", 21_000, "2017-06-30"),
        ("xpt", "DTDATE9.", 21_000 * 86_400 + 60, "2017-06-30 00:01:00"),
        ("dta", "%tdDD/NN/CCYY", 21_000, "2017-06-30"),
        ("dta", "%tc", 21_000 * 86_400_000, "2017-06-30 00:00:00"),
        ("sav", "EDATE10", 86_400 * 2, "1582-10-16"),
    ],
)
def test_a_date_is_no_number_and_a_bad_one_harms_only_its_own_column(trial, suffix, code, number, text):
    path = trial.folder / f"trial.{suffix}"
    frame = trial.frame.assign(seen=[float(number)] * 58 + [9e18, np.nan])
    DURATIONS[suffix][0](frame, path, variable_format={"seen": code})
    trial.assert_clean(trial.load(path))
    assert read_table(path)["seen"].text.to_pylist()[-3::2] == [text, ""]
    assert f'not a number: row 1 has "{text}"' in trial.refusal(path, outcome=trial.outcome(time="seen"))


def test_a_parquet_column_that_cannot_be_read_matters_only_if_it_is_used(trial):
    path = trial.folder / "trial.parquet"
    odd = pa.array([[2**30]] * 60, pa.list_(pa.date32()))
    pyarrow.parquet.write_table(pa.table(trial.frame).append_column("visits", odd), path)
    trial.assert_clean(trial.load(path))
    assert '"visits": values of the type list' in trial.refusal(path, covariates=["age", "visits"])


@pytest.mark.parametrize("levels", [[3, 1, 2], [0.5, 2.5, 10.0]])
def test_a_factor_of_numbers_in_parquet_is_categorical(trial, levels):
    frame = trial.frame.assign(region=pd.Categorical(levels * 20))
    frame.to_parquet(trial.folder / "trial.parquet")
    from_file, from_frame = trial.load(trial.folder / "trial.parquet"), load_cohort(trial.study(), frame)
    assert from_file.checks.covariates[2].levels == [f"{level:g}" for level in sorted(levels)]
    assert from_file.checks.covariates == from_frame.checks.covariates


def transport(trial, encoding, region="Île-de-France", label="Patient’s age", note=b"-"):
    """A transport file in an encoding. The library writes only UTF-8, so stand-ins are replaced."""
    path = trial.folder / "trial.xpt"
    frame = trial.frame.replace("Île-de-France", "R" * 20).assign(note="N" * 20)
    pyreadstat.write_xport(frame, path, column_labels={"age": "L" * 20}, file_format_version=5)
    content = path.read_bytes()
    for letter, own in ((b"R", region.encode(encoding)), (b"L", label.encode(encoding)), (b"N", note)):
        content = content.replace(letter * 20, own.ljust(20))
    return trial.write(content, path.name)


def encoding_caution(loaded):
    return "".join(caution.message for caution in loaded.cautions if caution.code == "assumed-encoding")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_transport_file_is_decoded_as_a_text_file_is(trial, encoding):
    loaded = trial.load(transport(trial, encoding, note=b"\x81\x8d"))
    trial.assert_clean(loaded)
    assert loaded.cohort.covariates.specs[0].label == "Patient’s age"
    assert ("Patient’s age" in encoding_caution(loaded)) == (encoding == "cp1252")
    assert "Name its `encoding`" in trial.refusal(trial.folder / "trial.xpt", covariates=["age", "note"])


@pytest.mark.parametrize(
    ("encoding", "region"),
    [("latin-1", "Île"), ("L1", "Île"), ("mac_roman", "Île"), ("euc_jp", "東京"), ("sjis", "東京")],
)
def test_any_of_pythons_names_for_an_encoding_serves_a_transport_file(trial, encoding, region):
    path = transport(trial, encoding, region, label=region)
    loaded = load_cohort(trial.study(data={"file": path, "encoding": encoding}))
    assert region in loaded.checks.covariates[2].levels
    assert (loaded.checks.covariates[0].label, encoding_caution(loaded)) == (region, "")


def test_a_draft_can_be_given_an_encoding_and_keeps_it(trial):
    path, draft = transport(trial, "cp1251", "Север", "Возраст"), trial.folder / "study.yaml"
    assert main(["init", str(path), "--encoding", "cp1251", "--output", str(draft)]) == 0
    text = draft.read_text(encoding="utf-8")
    assert yaml.safe_load(text)["data"] == {"file": "trial.xpt", "encoding": "cp1251"}
    assert "Север" in text


def test_text_taken_for_windows_text_is_shown_only_where_it_is_used_and_shared(trial):
    def load(frame, **changes):
        return trial.load(frame.to_csv(index=False).encode("cp1251"), **changes)

    frame = trial.frame.replace("Île-de-France", "Север")
    assert '"Ñåâåð"' in encoding_caution(load(frame))
    assert "`encoding`" in encoding_caution(load(frame))
    assert encoding_caution(load(frame, covariates=["age"])) == ""
    frame.loc[0, "region"] = "Юг"
    assert "Þã" not in encoding_caution(load(frame))


def test_a_label_that_the_wrong_encoding_hides_is_refused_with_that_cause(trial):
    content = trial.frame.replace({"Placebo": "Плацебо", "Île-de-France": "East"}).to_csv().encode("cp1251")
    treatment = trial.keys["treatment"] | {"control": "Плацебо"}
    assert "Name its `encoding`" in trial.refusal(content, treatment=treatment)


@pytest.mark.parametrize("first_line", ["", "# exported by R\n"])
@pytest.mark.parametrize("is_ragged", [False, True])
def test_quotes_tell_a_level_na_from_a_gap(trial, first_line, is_ragged):
    rows = ['"F","NA","EU",1', 'NA,"EU",NA,NA', '"M",NA,"US",3'] * 3 + ["", '"M","EU","EU",4'] * is_ragged
    table = read_table(
        trial.write(first_line + "\n".join(['"sex","area","site","age"', *rows])), ["sex", "age"]
    )
    assert [column.na_is_text for column in table.columns] == [False, True, False, None]
    assert table["area"].text.to_pylist()[:3] == ["NA", "EU", ""]
    assert table["sex"].text.to_pylist()[:3] == ["F", "NA", "M"]


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
def test_quotes_on_everything_or_nothing_tell_nothing(trial, quoting):
    frame = pd.DataFrame({"area": ["EU", None, "a, b"], "age": [1, None, 3], "id": [1, 2, 3]})
    assert read_table(trial.write(frame.to_csv(na_rep="NA", quoting=quoting)))["area"].na_is_text is None


def test_a_decimal_of_dataset_json_has_commas_only_between_thousands(trial):
    frame = trial.frame.assign(marker=[f"{1 + i % 7},{100 + i % 14}" for i in range(60)])
    columns = [{"name": name, "dataType": "decimal" if name == "marker" else ""} for name in frame]
    lines = map(json.dumps, [{"records": 60, "columns": columns}, *rows_of(frame)])
    loaded = trial.load(trial.write(gzip.compress("\n".join(lines).encode()), "trial.dsjc"))
    assert loaded.cohort.covariates.values[:2, 1].tolist() == [1100, 2101]


def test_compressed_dataset_json_is_not_unpacked_past_the_limit(trial):
    assert "past the limit" in trial.refusal(trial.write(gzip.compress(b" " * 30_000_000), "trial.dsjc"))


def test_the_pilots_compressed_file_holds_what_its_others_do(shared_data):
    folder = shared_data / "cdisc_pilot"
    packed, *others = (read_table(folder / f"adsl.{suffix}") for suffix in ("dsjc", "json", "xpt"))
    for other in others:
        for name in ("USUBJID", "AGE", "TRT01P", "TRTSDT"):
            assert packed[name].text.equals(other[name].text)
