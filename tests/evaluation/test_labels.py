"""Labels as people save them give the same scores, and wrong ones a message that names the cause."""

from pathlib import Path

import pytest

from tests.sources.dumps import jsonl
from tests.texts import W

TEXTS = {"1": W("a", 0, 100), "2": W("a", 0, 99), "3": W("b", 0, 100), "4": W("c", 0, 100)}


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pages.jsonl").write_bytes(jsonl([{"id": name, "text": text} for name, text in TEXTS.items()]))

    def run(labels, name="labels.csv"):
        Path(name).write_bytes(labels.encode())
        return cli("evaluate", "pages.jsonl", "--labels", name, "--threshold", 0.8, "--json", "--workers", 1)

    return run


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        ("id,cluster\n1,x\n2,x\n3,y\n4,y\n", "labels.csv"),
        ("\ufeffID; Cluster\r\n1;x\r\n2; x\r\n;\r\n3;y\r\n4;y\r\n1;x\r\n", "labels.csv"),
        ("A\tB\tSame\tnote\n1\t2\tYES\t\n4\t3\t1\tsure\n1\t3\tFalse\t\n2\t4\t\tunsure\n", "labels.tsv"),
        ('{"a": 1, "b": 2, "same": true}\n{"a": 3, "b": 4, "same": 1}\n{"a": 3, "b": 2, "same": 0}\n', "labels.jsonl"),
    ],
)
def test_forms_of_one_table(run, labels, name):
    [score] = run(labels, name).rows
    assert (score["precision"], score["recall"], score["twins_left"]) == (1, 0.5, 1)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("id,cluster\n1,x\n9,x\n", "No page has the id '9' of labels.csv, record 2"),
        ("a,b,same\n1,9,true\n", "No page has the id '9'"),
        ("id,cluster\n1,x\n2,x\n1,y\n", "'1' contradict each other: see labels.csv, record 1 and labels.csv, record 3"),
        ("a,b,same\n1,2,true\n2,1,false\n", "'1' and '2' contradict each other"),
        ("a,b,same\n1,1,false\n", "'1' differs from itself"),
        ("id,cluster\n1,x\n2,y\n", "hold no duplicate"),
        ("a,b,same\n1,2,\n", "the labels are empty"),
        ("a,b,same\n1,2,no\n", "hold no duplicate"),
        ("a,b,same\n1,2,perhaps\n", "write true or false"),
        ("page,group\n1,x\n", "id and cluster, or a, b and same"),
    ],
)
def test_refusals(run, labels, cause):
    result = run(labels)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "either --labels FILE or --label-field"),
        (["--label-field", "group"], "No page has a column 'group'"),
        (["--labels", "absent.csv"], "absent.csv does not exist"),
        (["--label-field", "id", "--shingle", 14], "from 1 to 13"),
    ],
)
def test_refused_options(run, cli, options, cause):
    result = cli("evaluate", "pages.jsonl", *options)
    assert result.status == 2 and cause in result.err
