"""A row is skipped as a total or a statistic only if its values match the other rows."""

import io

import pytest

from ensemble_tables import load_table, read_table

PEOPLE = "who,x,y\nAnn,1,5\nBo,3,6\nCy,2,1\nDi,1,1\n"
MONTHS = "month,x,y\nJan,1,5\nFeb,3,6\n{},4,11\nMar,2,1\nApr,1,1\n{},3,2\n"


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (PEOPLE + "All,7,13\n", [6]),
        (PEOPLE + "TOTAL:,7,\n", [6]),
        (PEOPLE + "合计,7,13\n", [6]),
        (PEOPLE + "Min,1,1\nMax,3,6\n", [6, 7]),
        (PEOPLE + "Sum,7,13\nMean,1.75,3.3\nSD,0.96,2.63\n", [6, 7, 8]),
        (PEOPLE + "Min,0,2\nMax,4,7\n", []),
        (PEOPLE + "Min,3,6\n", []),
        (PEOPLE + "All,2,2\n", []),
        (PEOPLE + "Total Recall,2,2\n", []),
        (PEOPLE + "Max,3,6\nEd,1,1\n", []),
        (MONTHS.format("Total", "Total"), [4, 7]),
        (MONTHS.format("Winter Total", "Spring Total") + "Grand Total,7,13\n", [4, 7, 8]),
        ("area,shop,x\nN,a,1\nN,b,2\nN,Subtotal,3\nS,c,4\nS,d,5\nS,Subtotal,9\n", [4, 7]),
        ("who;x;y\nA;1,5;1\nB;2,25;2\nSumme;3,75;3\n", [4]),
        ("on,x\n2024-01-01,1\n2024-01-02,2\nTotal,5\n", [4]),
        ("a,b,and\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n", []),
        ("grade,x\ngood,1\naverage,5\npoor,3\naverage,3\n", []),
    ],
)
def test_only_matching_summary_rows_are_skipped(text, skipped):
    table = read_table(text.encode())
    assert ([row.number for row in table.skipped], table.ambiguity) == (skipped, None)
    assert table.n_rows == text.count("\n") - 1 - len(skipped)


def test_load_table_reports_skipped_rows():
    columns = load_table(io.BytesIO(MONTHS.format("Total", "Total").encode()), "x", "y")
    assert columns.notes == ("Skipped rows 4, 7: “Total, 4, 11”. It sums up other rows.",)
