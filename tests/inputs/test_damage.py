"""Valid files, damaged at random, are read or refused with a message. Nothing else may happen."""

import gzip
import io
import random
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

from circdem.errors import InputError
from circdem.inputs import input_files, read_dataset, read_junctions

DAMAGES_PER_FORMAT = 20
SHEET = "sample_id,condition,library_size\na,control,31M\nb,case,28000000\n"
FILES = "sample_id,condition,file\na,control,a.txt\nb,case,b.txt\n"


def rows(template, header=""):
    return header + "".join(template.format(s=n * 100, e=n * 100 + 50, n=n) + "\n" for n in range(1, 5))


def per_sample(template, header="", sheet=FILES, **options):
    return {"s.csv": sheet, "a.txt": rows(template, header), "b.txt": rows(template, header)}, options


def matrix(name, text, beside=None, **options):
    return {"s.csv": SHEET, name: text, **(beside or {})}, {"counts": name, **options}


def workbook():
    buffer = io.BytesIO()
    pd.read_csv(io.StringIO(MATRIX)).to_excel(buffer, index=False)
    return buffer.getvalue()


MATRIX = rows("chr1:{s}|{e},G{n},{n},1{n}", "circ_id,gene,a,b\n")
CIRI = "circRNA_ID\tchr\tcircRNA_start\tcircRNA_end\t#junction_reads\t#non_junction_reads\tgene_id\tstrand"
GTF = 'chr1\tCIRIquant\tcircRNA\t{s}\t{e}\t1\t+\t.\tcirc_id "x"; bsj {n}.000; fsj 9.000; gene_id "G";'
KNOWN = (
    "chr1\t{s}\t{e}\tcircular_RNA/{n}\t0\t+\t1\t1\t0,0,0\t1\t50\t0\t{n}\tcircRNA\tG\tT\t2\tchr1:1-5|chr1:7-9"
)
DCC = "Chr\tStart\tEnd\ta\tb\n"
STAR = {
    "s.csv": "sample,condition,junctions,genes\na,x,a.sj,a.genes\nb,y,b.sj,b.genes\n",
    **dict.fromkeys(["a.sj", "b.sj"], rows("chr1\t7\t{s}\t1\t1\t1\t2{n}\t0\t30")),
    **dict.fromkeys(["a.genes", "b.genes"], rows("G{n}\t{s}\t{n}\t{s}", "N_unmapped\t9\t9\t9\n")),
}
GEO = '!Series_title\t"x"\n!Sample_title\t"a"\t"b"\n!Sample_characteristics_ch1\t"group: x"\t"group: y"\n'
FORMATS = {
    "matrix": matrix("m.csv", MATRIX),
    "gzip": matrix("m.csv.gz", gzip.compress(MATRIX.encode(), mtime=0)),
    "xlsx": matrix("m.xlsx", workbook()),
    "geo": matrix("m.csv", MATRIX, {"s.csv": GEO}),
    "layers": matrix(
        "m.csv",
        MATRIX,
        {"l.csv": rows("chr1:{s}-{e},,{s}", "id,a,b\n"), "g.csv": rows("G{n},{s},{e}", "gene,a,b\n")},
        linear="l.csv",
        genes="g.csv",
    ),
    "star": matrix("m.csv", MATRIX, STAR),
    "long": matrix(
        "bks.counts.csv",
        rows("a,1,{s},{e},{n},2\nb,1,{s},{e},3,2", "sample_id,chr,start,end,read.count,n_methods\n"),
        {
            "ccp_bks_linexp.csv": rows("a,1:{s}-{e},9\nb,1:{s}-{e},8", "sample_id,circ_id,lin.reads\n"),
            "circ_to_genes.tsv": rows("1:{s}-{e}\tE{n}\tG{n}", "circ_id\tgene_ids\tgene_names\n"),
        },
    ),
    "dcc": matrix(
        "CircRNACount",
        rows("1\t{s}\t{e}\t{n}\t3", DCC),
        {"LinearCount": rows("1\t{s}\t{e}\t9\t8", DCC), "CircCoordinates": rows("1\t{s}\t{e}\t.\t1\t+")},
    ),
    "ciri2": per_sample("x\tchr1\t{s}\t{e}\t2\t{n}\tG,\t+\tr1,r2,", CIRI + "\tjunction_reads_ID\n"),
    "ciri3": per_sample("x\tchr1\t{s}\t{e}\t2\t{n}\tG\t+\t1", CIRI + "\tScore\n"),
    "ciriquant": per_sample(GTF, "##Mapped_Reads: 9000\n##Circular_Reads: 20\n", "a a.txt C\nb b.txt T\n"),
    "circexplorer2": per_sample(KNOWN),
    "find_circ": per_sample("chr1\t{s}\t{e}\tx_circ_{n}\t{n}\t+" + "\t0" * 10 + "\tCIRCULAR"),
    "circompara2": per_sample("1:{s}-{e}:+\t{n}", "circ_id\tx\n", file_format="circompara2"),
    "circrna_finder": per_sample("chr1\t{s}\t{e}\ts\t{n}\t+", file_format="circrna_finder"),
    "positions": per_sample("chr1 {e} {s} {n} - S", columns="chrom=1,start=2,end=3,count=4,strand=5"),
    "headings": per_sample("c{n}\t{n}\t9", "name\treads\tfsj\n", columns="id=name,count=reads,linear=3"),
}


def damaged(data, others, chance):
    first, last = sorted(chance.randrange(len(data) + 1) for _ in range(2))
    mark = chance.choice([b"\t", b",", b";", b" ", b"\n", b'"', b"#", b"-", b"\0", b"\xff", b"9" * 30])
    lines = data.splitlines(keepends=True)
    return (
        chance.choice(
            [
                data[:first],
                data[first:],
                data[:first] + data[last:],
                data + data,
                data[:last] + chance.choice(others),
                data[:first] + mark + data[first:],
                data[:first] + mark + data[first + 1 :],
                data[:first] + b'"' + data[first:last] + b'"' + data[last:],
                data.replace(chance.choice([b"\t", b",", b"\n", b'"']), mark, chance.choice([1, 3, -1])),
                b"".join(mark + line for line in lines),
                b"".join(chance.sample(lines, len(lines))),
                b"".join(b'"' + line.rstrip(b"\n") + b'"\n' for line in lines),
            ]
        )
        or b"\n"
    )


@pytest.mark.parametrize("name", FORMATS)
def test_damage_never_gives_a_traceback(name, write, tmp_path, monkeypatch):
    files, options = FORMATS[name]
    contents = {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}
    options = {"counts": None, "samples": "s.csv", **options}
    monkeypatch.chdir(tmp_path)
    for path, data in contents.items():
        write(path, data)
    intact = read_dataset(**options)
    assert (intact.counts.shape, intact.layer_problems) == ((4, 2), {})

    chance = random.Random(name)
    for _ in range(DAMAGES_PER_FORMAT):
        path = chance.choice(list(contents))
        data = contents[path]
        for _ in range(chance.choice([1, 1, 2])):
            data = damaged(data, list(contents.values()), chance)
        write(path, data)
        with suppress(InputError):
            dataset = read_dataset(**options)
            assert list(dataset.samples.index) == list(dataset.counts.columns), data
            assert dataset.counts.index.is_unique and dataset.counts.min(axis=None) >= 0, data
            input_files(options["counts"], "s.csv")
        write(path, contents[path])


def test_running_out_of_memory_is_not_taken_for_bad_input(write, monkeypatch):
    def fail(*_):
        raise pa.ArrowMemoryError("malloc failed")

    monkeypatch.setattr(pyarrow.csv, "read_csv", fail)
    with pytest.raises(MemoryError):
        read_dataset(write("m.csv", MATRIX), write("s.csv", SHEET))
    with pytest.raises(MemoryError):
        read_junctions(write("a.sj", STAR["a.sj"]))
