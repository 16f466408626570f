"""Tables in long form, with a row per sample and junction."""

from dataclasses import replace

import numpy as np
import pandas as pd

from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.calls import Field, Fields, read_calls
from circdem.inputs.cells import Content, as_number, find_column, header_key, listed, words_of
from circdem.inputs.columns import Columns
from circdem.inputs.coordinates import coordinate_columns
from circdem.inputs.counts import RawMatrix
from circdem.inputs.detectors import recognise
from circdem.inputs.layouts import ID_SPELLINGS, VAGUE_ID_SPELLINGS
from circdem.inputs.merging import Merge, naming_note
from circdem.inputs.names import count_matches, match_samples, may_hold
from circdem.inputs.sheets import Sheet
from circdem.inputs.tables import Table

_SAMPLE = ("sampleid", "sample", "samplename", "run", "library")
_READS = ("readcount", "count", "counts", "reads", "numreads", "nreads")
_BACKSPLICED = ("readcount", "bsj", "bsjreads", "bsjcount", "junctionreads", "xjunctionreads", "readnumber")
_LINEAR = ("linreads", "linear", "linearreads", "linearcount", "fsj", "nonjunctionreads")
_COUNT = {"circular": (*_BACKSPLICED, *_READS), "linear": (*_LINEAR, *_READS), "genes": _READS}
# CirComPara2 calls a junction reliable if this many methods and reads support it in some sample.
_MIN_METHODS, _MIN_READS = 2, 2


def is_long_header(cells: list[str], content: Content) -> bool:
    """Whether the headings name a sample, a count and a junction."""
    cells = cells[:20]
    has_both = find_column(cells, _SAMPLE) is not None and find_column(cells, _COUNT[content]) is not None
    return has_both and bool(coordinate_columns(cells) or find_column(cells, ID_SPELLINGS) is not None)


def long_fields(table: Table, sheet: Sheet, content: Content, columns: Columns | None) -> Fields | None:
    """Where a long table keeps each fact; None if the table is not long."""
    if columns and "sample" in columns.named:
        return columns.fields(table)
    sample = _sample_column(table, list(sheet.rows.index))
    if columns and "count" in columns.named and sample is None:
        raise InputError(
            f"With --counts, {table.name} must hold all samples. Add sample= to --columns if it has a "
            "row per sample and junction, or leave out count= if it has a column per sample."
        )
    if sample is None:
        return None
    if not columns and not table.has_repeats(sample) and not is_long_header(table.header, content):
        return None
    fields = columns.fields(table) if columns else _own_fields(table, sample, content)
    if fields is None:
        raise InputError(
            f"{table.name} is a long table, with a row per sample and junction, but its headings do not "
            "show what the columns hold. Name them as in --columns sample=1,id=2,count=3."
        )
    return replace(fields, texts={**fields.texts, "sample": Field(sample)})


def _sample_column(table: Table, samples: list[str]) -> int | None:
    named = find_column(table.header, _SAMPLE)
    texts = [column for column in range(len(table.header)) if not table.is_numeric(column)]
    for column in [*([] if named is None else [named]), *texts]:
        if count_matches(samples, list(dict.fromkeys(table.first_values(column)))):
            return column
    return named


def _own_fields(table: Table, sample: int, content: Content) -> Fields | None:
    header = table.header
    detector = recognise(header)
    if detector and content == "circular" and (fields := detector.fields(table)).has_header:
        return fields
    coordinates, methods = coordinate_columns(header), find_column(header, ["nmethods"])
    free = [
        column
        for column in range(len(header))
        if column not in (sample, methods, *coordinates) and not table.is_padding(column)
    ]
    numbers = [column for column in free if table.is_numeric(column)]
    count = find_column(header, _COUNT[content])
    if count is None and len(numbers) == 1 and may_hold(words_of(header[numbers[0]]), content):
        count = numbers[0]
    if count is None or any(as_number(name) is not None for name in header):
        return None
    is_circompara = header_key(header[sample]) == "sampleid" and (
        methods is not None or "readcount" in header_key(header[count])
    )
    named = find_column(header, (*ID_SPELLINGS, *VAGUE_ID_SPELLINGS))
    place = coordinates if named is None or (is_circompara and coordinates) else [named]
    if not place and len(place := [column for column in free if column not in numbers]) != 1:
        return None
    linear = find_column(header, _LINEAR) if content == "circular" else None
    return Fields(
        tuple(map(Field, place)),
        Field(count),
        linear=None if linear is None else Field(linear),
        texts={} if methods is None else {"methods": Field(methods)},
        zero_based=is_circompara,
    )


def read_long(table: Table, fields: Fields, sheet: Sheet, content: Content) -> RawMatrix:
    merge = Merge(table.name, len(sheet.rows), content)
    reliable: set[int] = set()
    for calls in read_calls(table, fields, content):
        part = merge.number(calls)
        if "methods" in calls.texts:
            methods = pd.to_numeric(np.array(calls.texts["methods"], dtype=object), errors="coerce")
            reliable.update(part.numbers[~(methods < _MIN_METHODS) & (part.counts >= _MIN_READS)].tolist())
        codes, distinct = pd.factorize(np.array(calls.texts["sample"], dtype=object))
        for code, sample in enumerate(distinct):
            merge.by_sample[sample].append(part.where(codes == code))
            limits.refuse_past(limits.MAX_SAMPLES, len(merge.by_sample), "samples", table.name)
    names = list(merge.by_sample)
    matched, notes = match_samples(list(sheet.rows.index), names, sheet.name, table.name, content)
    if ignored := [name for position, name in enumerate(names) if position not in matched]:
        notes.append(f"Ignored {counted(len(ignored), 'other sample')} of {table.name}: {listed(ignored)}.")
    if "methods" in fields.texts and (unreliable := len(merge.numbers) - len(reliable)):
        merge.keep(reliable)
        notes.append(
            f"Left out {counted(unreliable, 'junction')} that no sample has with {_MIN_METHODS} methods and "
            f"{_MIN_READS} reads, as CirComPara2 does. To keep them, remove the column n_methods."
        )
    naming = naming_note(fields, is_base_known=fields.zero_based or recognise(table.header) is not None)
    notes = [*table.notes(), f"Read {table.name} as a long table. {naming}", *notes, *table.ending_notes()]
    samples = {names[position]: sample for position, sample in matched.items()}
    matrix = merge.matrix(
        samples,
        dict.fromkeys(samples, table.name),
        notes,
        with_isoforms=samples if content == "linear" else (),
    )
    matrix.linear_source = table.name
    return matrix
