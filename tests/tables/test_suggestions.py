import pytest

from ensemble_tables import TableError, read_table, suggest_columns, suggest_task

CELL_GENERATORS = {
    "count": lambda i: i + 1,
    "key": lambda i: 7919 * (i + 3) % 1009,
    "name": lambda i: f"item{i}",
    "real": lambda i: round(i**0.5 + 0.01, 2),
    "word": lambda i: "abc"[i % 3],
    "bit": lambda i: i % 2,
    "grade": lambda i: 3 + i % 6,
    "same": lambda i: 5,
}


def build_table(header, column_types):
    rows = (
        ",".join(str(CELL_GENERATORS[column_type](i)) for column_type in column_types.split())
        for i in range(30)
    )
    return read_table("\n".join([header, *rows]).encode())


@pytest.mark.parametrize(
    ("header", "column_types", "features", "target"),
    [
        ("x,y,label", "real real word", (0, 1), 2),
        ("x,y,z", "real real real", (0, 1), 2),
        ("y,x1,x2", "real real real", (1, 2), 0),
        ("x,y", "count real", (0,), 1),
        ("x,y,c", "count real bit", (0, 1), 2),
        (",a,b", "count real real", (1,), 2),
        ("", "count real real bit", (1, 2), 3),
        ("编号,色泽,密度,含糖率,好瓜", "count word real real word", (2, 3), 4),
        ("PassengerId,Survived,Name,Age,Fare", "key bit name real real", (3, 4), 1),
        ("kind,a,b,sample_id", "word real real key", (1, 2), 0),
        ("acid,lipid,flag,batch,c", "real real bit same word", (0, 1), 4),
        ("flag,batch,a,b,c,note", "bit same real real word name", (2, 3), 4),
    ],
)
def test_suggestion_excludes_ids_and_low_cardinality_features(header, column_types, features, target):
    suggestion = suggest_columns(build_table(header, column_types))
    assert (suggestion.features, suggestion.target) == (features, target)


def test_id_is_not_suggested_as_only_feature():
    with pytest.raises(TableError, match="needs a column of numbers"):
        suggest_columns(build_table("id,label", "count word"))


@pytest.mark.parametrize(
    ("column_type", "task"),
    [
        ("word", "classes"),
        ("bit", "classes"),
        ("grade", "classes"),
        ("key", "regression"),
        ("real", "regression"),
    ],
)
def test_task_is_inferred_from_target_values(column_type, task):
    assert suggest_task(build_table("x,y", f"real {column_type}"), 1) == task
