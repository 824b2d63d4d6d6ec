"""Authenticate the instructor by key and students by browser token, never by IP address. Limit rates."""

import hashlib
import hmac
import os
import secrets
import threading
from collections.abc import Hashable
from unicodedata import normalize

from cachetools import TTLCache

from ensemble_ui.classroom.records import Classroom, Student, find_classroom
from ensemble_ui.classroom.store import Database
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.shell.messages import Credentials

KEY_VARIABLE = "ENSEMBLE_PLAYGROUND_KEY"  # sets a custom instructor key
MIN_KEY_LENGTH = 12
RECOVERY_CODE_LENGTH = 8
CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # It omits the ambiguous I, L, O, 0 and 1.


class AccessDeniedError(UserFacingError):
    """The key or the class membership is invalid, so the browser deletes its stored copy."""


class RateLimiter:
    """Allows each client `max_events` events in a 60-second window that starts at its first event."""

    def __init__(self, max_events: int, event_name: str) -> None:
        self.max_events, self._event_name = max_events, event_name
        self._counts: TTLCache[Hashable, list[int]] = TTLCache(20_000, 60)
        self._lock = threading.Lock()

    def check_limit(self, client: Hashable) -> None:
        with self._lock:
            if self._counts.get(client, [0])[0] >= self.max_events:
                raise UserFacingError(
                    f"The limit is {self.max_events} {self._event_name} a minute. Wait, and then try again."
                )

    def record_event(self, client: Hashable) -> None:
        with self._lock:
            self._counts.setdefault(client, [0])[0] += 1


class FailedAttemptLimiter:
    """A rate limit for each IP address, and a global one ten times as high, since addresses can change."""

    def __init__(self, max_events: int, event_name: str) -> None:
        self.max_events = max_events
        self._address_limiter = RateLimiter(max_events, event_name)
        self._global_limiter = RateLimiter(10 * max_events, f"{event_name} in all")

    def check_limit(self, address: str) -> None:
        self._address_limiter.check_limit(address)
        self._global_limiter.check_limit("")

    def record_event(self, address: str) -> None:
        self._address_limiter.record_event(address)
        self._global_limiter.record_event("")


WRONG_KEY_LIMITER = FailedAttemptLimiter(10, "wrong keys")
# A full class behind one address can mistype every code three times, so only a script reaches this limit.
WRONG_CODE_LIMITER = FailedAttemptLimiter(1500, "wrong codes")
BROWSER_WRONG_CODE_LIMITER = RateLimiter(10, "wrong codes")
SUBMISSION_LIMITER = RateLimiter(120, "submissions")
# A browser that has authenticated is not locked out by others' failed attempts from the same IP address.
_AUTHENTICATED_BROWSERS: TTLCache[tuple[str, str], bool] = TTLCache(1_000, 24 * 3600)
_KEY_LOCK = threading.Lock()


def generate_code(length: int) -> str:
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(length))


_GENERATED_KEY = "-".join(generate_code(4) for _ in range(4))


def normalize_code(text: str) -> str:
    """Return a key or a class code in upper case, without spaces and hyphens."""
    return "".join(normalize("NFKC", text).replace("-", " ").split()).upper()


def list_instructor_keys(db: Database) -> list[str]:
    """Return the accepted instructor keys. The first is printed at startup."""
    if custom_key := os.environ.get(KEY_VARIABLE):
        if len(normalize_code(custom_key)) < MIN_KEY_LENGTH:
            raise UserFacingError(
                f"The key in {KEY_VARIABLE} is too short. It needs {MIN_KEY_LENGTH} letters or digits."
            )
        return [custom_key]
    return [*(row["key"] for row in db.execute("SELECT key FROM keys ORDER BY rowid")), _GENERATED_KEY]


def save_generated_key(db: Database, credentials: Credentials) -> None:
    """Store the generated key if `credentials` use it, so it is valid after a restart and on replicas."""
    if normalize_code(credentials.key) == normalize_code(_GENERATED_KEY):
        db.execute("INSERT OR IGNORE INTO keys VALUES (?)", (_GENERATED_KEY,))


def authenticate_instructor(db: Database, credentials: Credentials, address: str) -> None:
    key_hash = hash_secret(normalize_code(credentials.key))
    is_valid = any(
        secrets.compare_digest(key_hash, hash_secret(normalize_code(key))) for key in list_instructor_keys(db)
    )
    with _KEY_LOCK:
        if (credentials.token, key_hash) not in _AUTHENTICATED_BROWSERS:
            WRONG_KEY_LIMITER.check_limit(address)
        if not is_valid:
            WRONG_KEY_LIMITER.record_event(address)
            raise AccessDeniedError(
                "That is not the instructor's key. The app prints the key when it starts."
            )
        _AUTHENTICATED_BROWSERS[credentials.token, key_hash] = True


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def derive_recovery_code(secret: str) -> str:
    """Return the code with which the student who has `secret` signs in from another browser."""
    digest = hmac.digest(secret.encode(), b"recovery code", "sha256")
    code = "".join(CODE_ALPHABET[byte % len(CODE_ALPHABET)] for byte in digest[:RECOVERY_CODE_LENGTH])
    return f"{code[:4]}-{code[4:]}"


def find_student(db: Database, code: str, token: str) -> Student | None:
    row = db.execute(
        "SELECT students.* FROM browsers JOIN students ON id = student WHERE browsers.code = ? AND token = ?",
        (code, hash_secret(token)),
    ).fetchone()
    return row and Student(*row)


def authenticate_student(db: Database, credentials: Credentials) -> tuple[Classroom, Student]:
    """The error is the same whether or not the class exists, so it cannot be used to enumerate codes."""
    student = find_student(db, credentials.code, credentials.token)
    classroom = student and find_classroom(db, student.code)
    if not (student and classroom):
        raise AccessDeniedError("You are no longer in the class. You can work alone, or join again.")
    return classroom, student
