"""The schema of the records file, as a list of migrations. A new file runs all of them."""

import json
from datetime import datetime
lazy import sqlite3

from ensemble_ui.settings.form import UserFacingError
lazy from ensemble_ui.workshop.library import load_library

SCHEMA_1 = """
CREATE TABLE keys (key TEXT PRIMARY KEY);
CREATE TABLE classes (
    code TEXT PRIMARY KEY, title TEXT NOT NULL, opened REAL NOT NULL,
    board INTEGER NOT NULL DEFAULT 0, screens INTEGER NOT NULL DEFAULT 0, steps INTEGER NOT NULL DEFAULT 0,
    lead TEXT, activity TEXT, homework TEXT
);
CREATE TABLE students (
    id INTEGER PRIMARY KEY AUTOINCREMENT, code TEXT NOT NULL REFERENCES classes ON DELETE CASCADE,
    name TEXT NOT NULL, folded TEXT NOT NULL, token TEXT, seed INTEGER NOT NULL, joined REAL NOT NULL,
    UNIQUE (code, folded), UNIQUE (code, token)
);
CREATE TABLE records (
    student INTEGER NOT NULL REFERENCES students ON DELETE CASCADE, exercise TEXT NOT NULL,
    done INTEGER NOT NULL, correct INTEGER NOT NULL, tries INTEGER NOT NULL, hints INTEGER NOT NULL,
    answer TEXT NOT NULL, slip TEXT NOT NULL, action TEXT NOT NULL, began REAL NOT NULL, ended REAL NOT NULL,
    PRIMARY KEY (student, exercise)
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, code TEXT NOT NULL REFERENCES classes ON DELETE CASCADE,
    activity INTEGER NOT NULL, round INTEGER NOT NULL, student INTEGER REFERENCES students ON DELETE CASCADE,
    kind TEXT NOT NULL, content TEXT NOT NULL,
    UNIQUE (code, activity, round, student)
);
CREATE INDEX entries_by_student ON entries (student)
"""
# A student may have several browsers. `students.secret` derives the recovery code.
SCHEMA_2 = """
CREATE TABLE browsers (
    token TEXT NOT NULL, code TEXT NOT NULL, student INTEGER NOT NULL REFERENCES students ON DELETE CASCADE,
    UNIQUE (token, code)
);
CREATE INDEX browsers_by_student ON browsers (student);
INSERT INTO browsers SELECT token, code, id FROM students WHERE token IS NOT NULL;
ALTER TABLE students RENAME COLUMN token TO secret;
UPDATE students SET secret = hex(randomblob(16)) WHERE secret IS NOT NULL;
ALTER TABLE classes RENAME COLUMN homework TO homeworks
"""


def _create_schema_1(db: sqlite3.Connection) -> None:
    _execute_statements(db, SCHEMA_1)


def _migrate_to_schema_2(db: sqlite3.Connection) -> None:
    """A class's single homework becomes a list, in which each homework names its exercises."""
    _execute_statements(db, SCHEMA_2)
    for code, text in db.execute(
        "SELECT code, homeworks FROM classes WHERE homeworks IS NOT NULL"
    ).fetchall():
        stored = json.loads(text)
        homework = {
            "number": 1,
            "closes": datetime.fromisoformat(stored["closes"]).timestamp(),
            "assigned": dict.fromkeys(stored["lessons"], 0),
            "exercises": {id: _list_exercise_types(db, code, id) for id in stored["lessons"]},
        }
        db.execute("UPDATE classes SET homeworks = ? WHERE code = ?", (json.dumps([homework]), code))


def _list_exercise_types(db: sqlite3.Connection, code: str, lesson_id: str) -> dict[str, str]:
    """If the lesson's file is not loaded, only the exercises that someone has answered are known."""
    if lesson := load_library().lessons.get(lesson_id):
        return lesson.exercise_types
    rows = db.execute(
        "SELECT DISTINCT exercise FROM records JOIN students ON id = student "
        "WHERE code = ? AND exercise GLOB ?",
        (code, f"{lesson_id}/*"),
    )
    return {exercise_id: "" for (exercise_id,) in rows}


MIGRATIONS = (_create_schema_1, _migrate_to_schema_2)
SCHEMA_VERSION = len(MIGRATIONS)


def migrate_schema(db: sqlite3.Connection) -> None:
    """Upgrade `db` to `SCHEMA_VERSION` in one transaction. Raises UserFacingError for a later version."""
    if _get_schema_version(db) < SCHEMA_VERSION:
        with db:
            db.execute("BEGIN IMMEDIATE")
            # Another replica may have migrated the file while this one waited for the lock.
            for index in range(_get_schema_version(db), SCHEMA_VERSION):
                MIGRATIONS[index](db)
                db.execute(f"PRAGMA user_version = {index + 1}")
    if _get_schema_version(db) != SCHEMA_VERSION:
        raise UserFacingError(
            "The class records were written by a newer release of this app. Upgrade the app."
        )


def _execute_statements(db: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit the open transaction."""
    for statement in script.split(";"):
        db.execute(statement)


def _get_schema_version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]
