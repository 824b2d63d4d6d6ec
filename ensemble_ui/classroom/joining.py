"""Sign a browser in as a student: a new one, or one who gives their recovery code."""

import secrets
import time
from unicodedata import category, normalize

from ensemble_ui.classroom import access, records
from ensemble_ui.classroom.messages import JoinMessage
from ensemble_ui.classroom.records import Student
from ensemble_ui.classroom.store import Database, get_store
from ensemble_ui.settings.form import UserFacingError, quote_text
from ensemble_ui.workshop.progress import SEEDS

MAX_STUDENTS, MAX_NAME_LENGTH = 500, 60
MAX_BROWSERS = 10  # for each student. A further sign-in ends the oldest.


def join_class(message: JoinMessage, address: str) -> dict[str, str]:
    credentials, name = message.credentials, clean_name(message.name, "your name or student number")
    code, folded_name = access.normalize_code(credentials.code), normalize("NFKC", name).casefold()
    access.BROWSER_WRONG_CODE_LIMITER.check_limit(credentials.token)
    access.WRONG_CODE_LIMITER.check_limit(address)

    def reject_guess(reason: str) -> UserFacingError:
        access.BROWSER_WRONG_CODE_LIMITER.record_event(credentials.token)
        access.WRONG_CODE_LIMITER.record_event(address)
        return UserFacingError(reason)

    with get_store().write() as db:
        if records.find_classroom(db, code) is None:
            raise reject_guess(
                f"No class has the code {quote_text(credentials.code)}. Check it, or ask your instructor."
            )
        student = _find_student_by_name(db, code, folded_name)
        if student is None:
            # A mistyped name must not create a second record for a returning student.
            if message.recovery_code.strip():
                raise reject_guess(
                    f"Nobody has joined as {quote_text(name)}. Type your name as you did the first time. "
                    "If you are new to this class, leave the personal code empty."
                )
            student = _add_student(db, code, name, folded_name)
        elif student.secret is None:
            db.execute("UPDATE students SET secret = ? WHERE id = ?", (secrets.token_hex(16), student.id))
        elif student != access.find_student(db, code, credentials.token):
            if not message.recovery_code.strip():
                raise UserFacingError(
                    f"Someone has already joined as {quote_text(name)}. If that was you, also type your "
                    "personal code. If not, add an initial or a number to your name."
                )
            if not _is_recovery_code(message.recovery_code, student.secret):
                raise reject_guess(
                    f"That is not the personal code of {quote_text(name)}. Check it. "
                    "If you have lost it, ask your instructor to let you rejoin."
                )
        _bind_browser(db, access.hash_secret(credentials.token), student)
        records.notify_change(db, code)
    return {"code": code, "key": ""}


def _is_recovery_code(text: str, secret: str) -> bool:
    expected = access.normalize_code(access.derive_recovery_code(secret))
    return secrets.compare_digest(access.normalize_code(text).encode(), expected.encode())


def _find_student_by_name(db: Database, code: str, folded_name: str) -> Student | None:
    row = db.execute("SELECT * FROM students WHERE code = ? AND folded = ?", (code, folded_name)).fetchone()
    return row and Student(*row)


def _add_student(db: Database, code: str, name: str, folded_name: str) -> Student:
    if records.count_students(db, code) >= MAX_STUDENTS:
        raise UserFacingError(f"This class is full: it has {MAX_STUDENTS} students.")
    values = (code, name, folded_name, secrets.token_hex(16), secrets.choice(SEEDS), time.time())
    cursor = db.execute("INSERT INTO students VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
    assert cursor.lastrowid
    return Student(cursor.lastrowid, *values)


def _bind_browser(db: Database, token_hash: str, student: Student) -> None:
    """A browser has one user, so joining under one name signs it out under every other, in all classes."""
    db.execute(
        "DELETE FROM browsers WHERE token = ? AND (SELECT folded FROM students WHERE id = student) != ?",
        (token_hash, student.folded_name),
    )
    db.execute("REPLACE INTO browsers VALUES (?, ?, ?)", (token_hash, student.code, student.id))
    db.execute(
        "DELETE FROM browsers WHERE rowid IN "
        "(SELECT rowid FROM browsers WHERE student = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        (student.id, MAX_BROWSERS),
    )


def clean_name(text: str, description: str) -> str:
    """Remove extra spaces, and the control characters that could make one name look like another."""
    collapsed = " ".join(normalize("NFC", text[: 10 * MAX_NAME_LENGTH]).split())
    joiners = "\u200c\u200d"  # Persian and the scripts of India need these.
    name = "".join(
        character
        for character in collapsed
        if category(character) not in ("Cc", "Cf") or character in joiners
    )
    if not (name := name.strip(f" {joiners}")):
        raise UserFacingError(f"Type {description}.")
    if len(name) > MAX_NAME_LENGTH:
        raise UserFacingError(f"A name may have at most {MAX_NAME_LENGTH} letters.")
    return name
