"""The records file: backups, erasure and corruption."""

import sqlite3
import threading
from contextlib import closing

import pytest

from ensemble_ui.classroom import store
from ensemble_ui.classroom.store import get_store


def read_names(content, tmp_path):
    """Return the students in a copy of the main file that has no write-ahead log beside it."""
    (tmp_path / "copy.sqlite3").write_bytes(content)
    with closing(sqlite3.connect(tmp_path / "copy.sqlite3")) as db:
        return [name for (name,) in db.execute("SELECT name FROM students")]


def read_stored_bytes():
    return b"".join(path.read_bytes() for path in get_store().path.parent.iterdir())


def wait_for_checkpoints():
    while timers := [thread for thread in threading.enumerate() if isinstance(thread, threading.Timer)]:
        timers[0].join()


def test_main_file_is_complete_after_close_with_another_connection_open(join_class, tmp_path):
    with closing(sqlite3.connect(get_store().path)) as other_connection:
        other_connection.execute("SELECT * FROM classes").fetchall()
        join_class("Ann")
        get_store().close()
        assert read_names(get_store().path.read_bytes(), tmp_path) == ["Ann"]


def test_main_file_becomes_complete_without_close(join_class, tmp_path):
    join_class("Ann")
    wait_for_checkpoints()
    assert read_names(get_store().path.read_bytes(), tmp_path) == ["Ann"]


def test_only_instructor_downloads_a_complete_backup(join_class, instructor, create_browser, tmp_path):
    for browser in (join_class("Ann"), create_browser(), create_browser(key="a wrong key")):
        assert browser.post_request("download/classes.sqlite3", "class", {}).status_code == 422
    backup = instructor.post_request("download/classes.sqlite3", "class", {}).content
    assert read_names(backup, tmp_path) == ["Ann"]


def test_remove_and_delete_erase_names_from_files(join_class, instructor):
    names = [f"student {index * 37 % 150:03} {'x' * (index % 40)}".strip() for index in range(150)]
    browsers = [join_class(name) for name in names]
    for index in range(0, len(names), 3):
        instructor.run_command("remove", student=index + 1)
    stored_bytes = read_stored_bytes()
    assert [name for name in names if name.encode() not in stored_bytes] == names[::3]
    assert "gone" in browsers[0].run_command("watch") and "gone" not in browsers[1].run_command("watch")
    instructor.run_command("delete")
    assert not [name for name in names if name.encode() in read_stored_bytes()]


def test_erasure_that_a_reader_delays_is_reported_and_retried(join_class, instructor, monkeypatch):
    monkeypatch.setattr(store, "CHECKPOINT_TIMEOUT_SECONDS", 0)
    join_class("Annabel")
    with closing(sqlite3.connect(get_store().path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM students").fetchall()
        assert "another program" in instructor.run_command("delete")["notice"]
        reader.rollback()
        wait_for_checkpoints()
        assert b"Annabel" not in read_stored_bytes()


@pytest.mark.parametrize("is_member", [True, False])
def test_workshop_works_with_a_corrupt_file(join_class, is_member):
    browser, link = join_class("Ann"), {"lesson": "adaboost", "step": "alpha"}
    get_store().close()
    get_store().path.write_bytes(b"not a database" * 100)
    if is_member:
        assert "with a backup" in browser.fetch_view()["html"]
        assert browser.post_request("exercise", "workshop", link, action={"type": "hint"}).status_code == 503
    else:
        browser.credentials = None
    html = browser.fetch_view("workshop", **link)["html"]
    assert "Your answer" in html and ("do not count in the class" in html) == is_member
