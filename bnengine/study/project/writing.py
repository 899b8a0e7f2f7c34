"""Writing a file whole or not at all, and never more readable than it was."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

import psutil

PRIVATE = 0o600
_DRAFT = re.compile(r"\.bnengine-(\d+)-[0-9a-f]{16}")


def write_whole(path: Path, content: bytes, private: bool = False) -> None:
    """A file that exists keeps its permissions, and a `private` one is its owner's alone.

    Raises OSError, and then leaves an existing file as it was.
    """
    _clear_drafts(path.parent)
    draft = path.with_name(f".bnengine-{os.getpid()}-{secrets.token_hex(8)}")
    kept = path.stat().st_mode & 0o777 if path.exists() else None
    mode = PRIVATE if private else 0o666 if kept is None else kept
    try:
        nameless = _nameless(path.parent, mode)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with os.fdopen(nameless or os.open(draft, flags, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        if kept is not None and not private:
            draft.chmod(kept)  # Whatever the umask has taken off.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _nameless(folder: Path, mode: int) -> int | None:
    """On Linux, a file that vanishes if the program is killed before it has been given a name."""
    with suppress(AttributeError, OSError):
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def _clear_drafts(folder: Path) -> None:
    """Elsewhere a program that is killed leaves its draft, which may hold rows."""
    for draft in folder.glob(".bnengine-*"):
        if (found := _DRAFT.fullmatch(draft.name)) and not psutil.pid_exists(int(found[1])):
            with suppress(OSError):
                draft.unlink()
