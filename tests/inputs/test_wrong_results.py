"""Ordinary inputs that would give a wrong result if they were taken at face value."""

import numpy as np
import pandas as pd
import pytest

from circdem.errors import InputError
from circdem.inputs import library_sizes, order_groups, order_levels, read_dataset, read_study

NAMES = ["c1", "c2", "c3", "t1", "t2", "t3"]
COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(40, (30, 6)), index=[f"circ{row}" for row in range(30)], columns=NAMES
)


def sheet_with(condition="cccttt", **columns):
    groups = {"condition": list(condition)} if condition is not None else {}
    return pd.DataFrame({"sample_id": NAMES, **groups, **columns})


def read(counts=COUNTS, **options):
    return read_dataset(counts, sheet_with(), **options)


def test_all_groups_keep_their_labels_and_known_columns_get_their_names():
    dataset = read_dataset(COUNTS, sheet_with(None, Group=list("xxyyzz"), Batch_ID=list("121212")))
    assert dataset.samples.to_dict("list") == {"condition": list("xxyyzz"), "batch": list("121212")}
    assert dataset.headings == {"condition": "Group", "batch": "Batch_ID"}
    assert dataset.notes == ("Took the groups from the column 'Group' of The sample table.",)


def test_compare_keeps_any_number_of_groups():
    dataset = read_dataset(COUNTS, sheet_with("wwxyzz"), compare=["z", "w", "x"])
    assert list(dataset.counts) == ["c1", "c2", "c3", "t2", "t3"]
    assert order_groups(dataset, compare=["z", "w", "x"]) == (["z", "w", "x"], None)


@pytest.mark.parametrize(
    "ordered",
    [
        *(["C", "T"], ["N", "T"], ["non-tumor", "tumor"], ["NonResponder", "responder"]),
        *(["adjacent", "HCC"], ["NC", "OE"], ["siNC", "siMYC"], ["si-nc", "si-1"], ["scramble", "shA"]),
        *(["HC", "SLE"], ["uninfected", "SARS"], ["unexposed", "exposed"], ["pre", "post"]),
        *(["day0", "day7", "day14"], ["0", "0.5", "10"], ["30min", "2h", "1d"], ["0", "100nM", "1uM"]),
        *(["IL6_2h", "IL6_24h"], ["control", "day2", "day10"], ["normal", "adjacent"]),
    ],
    ids=" ".join,
)
def test_names_choose_the_reference_and_the_order(ordered):
    assert order_levels(ordered[::-1] * 2) == ordered


def test_the_level_with_most_control_words_is_the_reference():
    assert order_levels(["KO_drug", "KO_mock", "WT_drug", "WT_mock"])[0] == "WT_mock"


@pytest.mark.parametrize("labels", [("liver", "brain"), ("DM2", "DM1")])
def test_a_note_says_when_the_order_of_the_sheet_chose_the_reference(labels):
    dataset = read_dataset(COUNTS, sheet_with(np.repeat(labels[::-1], 3)).iloc[::-1])
    groups, note = order_groups(dataset)
    assert groups == list(labels)
    assert "--reference" in note
    assert order_groups(dataset, reference=labels[1]) == (list(labels[::-1]), None)


def test_a_short_control_word_is_one_group_in_any_case():
    assert read_study(COUNTS, sheet_with(["WT", "wt", "WT", "KO", "KO", "ko"])).sizes == (3, 3)


def test_spacing_and_full_width_letters_do_not_split_a_group():
    labels = ["no drug", "no\u00a0drug", "no  drug.", "drug", "\uff44rug", "drug"]
    assert read_study(COUNTS, sheet_with(labels)).sizes == (3, 3)


@pytest.mark.parametrize("heading", ["status", "Class"])
def test_a_vague_heading_is_not_preferred_to_another_column(heading):
    flags = ["pass", "pass", "warn", "pass", "warn", "pass"]
    with pytest.raises(InputError, match=f"any of '{heading}', 'tissue'"):
        read_dataset(COUNTS, sheet_with(None, tissue=list("cccttt"), **{heading: flags}))
    alone = sheet_with(None, age=[50, 61, 47, 50, 39, 44], Num=[1, 2, 3] * 2, **{heading: list("cccttt")})
    assert "".join(read_dataset(COUNTS, alone).samples["condition"]) == "cccttt"


def test_a_copied_sample_is_refused_unless_the_matrix_is_tiny():
    with pytest.raises(InputError, match="'c1' and 't2' have identical counts"):
        read(COUNTS.assign(t2=COUNTS["c1"]))
    assert read(COUNTS.assign(t2=COUNTS["c1"]).head(3)).counts.shape == (3, 6)
    assert read(COUNTS.assign(t2=COUNTS["c1"].to_numpy()[::-1])).notes == ()


def test_shallow_libraries():
    failed = COUNTS.assign(t3=[2] + [0] * 29)
    with pytest.raises(InputError, match=r"Under 1% .* 't3' \(2\).* --keep-shallow"):
        read(failed)
    assert read(failed, keep_shallow=True).counts["t3"].sum() == 2
    assert "Under 10%" in read(COUNTS.assign(t3=2)).notes[0]
    assert read(COUNTS.assign(t3=5)).notes == ()


def test_rounded_cpm_is_refused_but_a_million_raw_reads_are_not():
    cpm = (COUNTS / COUNTS.sum() * 1e6).round()
    for normalised in (cpm, cpm.assign(c1=(cpm["c1"] * 0.98).round())):
        with pytest.raises(InputError, match="about a million"):
            read(normalised)
    raw = cpm + np.arange(6) * 50
    raw.loc["circ0"], raw.loc["circ1"] = 1, raw.loc["circ0"] + raw.loc["circ1"]
    assert read(raw).counts.loc["circ0"].tolist() == [1] * 6


@pytest.mark.parametrize(
    "name",
    [
        *("Total", "Mapped reads", "Total reads", "TOTAL_BSJ", "colSums", "library_size", "__no_feature"),
        *("N_unmapped", "Gesamtergebnis", "Grand Total", "Unassigned_Ambiguity", "合计"),
    ],
)
@pytest.mark.parametrize("place", [0, 12, 30])
def test_a_summary_row_is_skipped_wherever_it_stands(name, place):
    summary = pd.DataFrame(9_000, index=[name], columns=NAMES)
    counts = pd.concat([COUNTS[:place], summary, COUNTS[place:]])
    dataset = read(counts.assign(gene=counts.index))
    pd.testing.assert_frame_equal(dataset.counts, COUNTS.rename_axis("feature_id"))
    assert dataset.annotations["gene"].tolist() == list(COUNTS.index)
    assert repr(name) in dataset.notes[0]


def test_an_unnamed_summary_is_refused_and_an_abundant_circle_is_not():
    def with_row(name, values):
        return read(pd.concat([COUNTS, pd.DataFrame([values], index=[name])]))

    with pytest.raises(InputError, match="'circ_99' is the sum"):
        with_row("circ_99", COUNTS.sum())
    with pytest.raises(InputError, match="'Input fragments' has more reads"):
        with_row("Input fragments", COUNTS.sum() * 900)
    assert len(with_row("chrX:139865340|139866824", COUNTS.sum() * 2).counts) == 31
    assert len(with_row("SUMO", COUNTS.iloc[0] + 1).counts) == 31


def sizes_from(heading, values):
    return library_sizes(read_dataset(COUNTS, sheet_with(**{heading: values}))).tolist()


def test_library_sizes_with_units():
    texts = ["31M", "28.5 M", "30,2m", "900k", "28,000,000", "3e7"]
    assert sizes_from("library_size", texts) == [31e6, 28.5e6, 30.2e6, 9e5, 28e6, 3e7]


@pytest.mark.parametrize(
    ("heading", "values", "message"),
    [
        ("library_size", ["31M", "", *["30M"] * 4], "no library size for 'c2'"),
        ("library_size", ["31M", "deep", *["30M"] * 4], "'c2' is 'deep'"),
        ("library_size", [31.5] * 6, "not millions"),
        ("% mapped", [91.2] * 6, "sheet lacks"),
        ("Mapped", ["91.2%"] * 6, "sheet lacks"),
        ("Mapped", [99.2] * 6, "nor percentages"),
    ],
)
def test_what_is_no_library_size(heading, values, message):
    with pytest.raises(InputError, match=message):
        sizes_from(heading, values)
