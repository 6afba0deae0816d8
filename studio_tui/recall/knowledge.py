"""An agent's knowledge files, as documents."""

import mimetypes
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from stores import StoreError
from stores.times import iso
from studio_tui.core.project.agents import Agent
from studio_tui.core.text.detection import without_colours
from studio_tui.core.text.paths import expanded
from studio_tui.recall.chunking import ChunkedDocument, chunks_of
from studio_tui.recall.index.owners import KNOWLEDGE
from studio_tui.recall.scope import RULES_VERSION
from studio_tui.recall.secrets import Secrets
from studio_tui.recall.words import storable

MAX_BYTES = 16_000_000
_MEDIA = ("image/", "audio/", "video/", "font/")


@dataclass
class FileList:
    """The files that are there now."""

    files: dict[str, Path] = field(default_factory=dict)
    stamps: dict[str, str] = field(default_factory=dict)
    unreachable: dict[Path, StoreError] = field(default_factory=dict)

    def has_dropped(self, ref: str) -> bool:
        return ref not in self.files and not any(map(Path(ref).is_relative_to, self.unreachable))


def identity(agent: Agent, base: Path) -> str:
    return storable(f"{KNOWLEDGE}{base.resolve()}#{agent.id}")


def list_files(agent: Agent, base: Path) -> FileList:
    listed = FileList()
    for typed in agent.knowledge:
        root = Path(os.path.realpath(base / expanded(typed)))
        try:
            for path in _walk(root) if root.is_dir() else [root]:
                status, ref = path.stat(), storable(str(path))
                listed.files[ref], listed.stamps[ref] = (
                    path,
                    f"{status.st_mtime_ns} {status.st_size} {RULES_VERSION}",
                )
        except OSError as error:
            hint = f"Check the knowledge of agent {agent.id}."
            listed.unreachable[root] = StoreError(str(typed), str(error.strerror).lower(), hint)
    return listed


def read_file(listed: FileList, ref: str) -> ChunkedDocument:
    path = listed.files[ref]
    text = without_colours(read_text(path))
    modified = iso(int(listed.stamps[ref].split()[0]) // 1_000_000)
    secrets = Secrets()
    secrets.learn(text)
    # The origin has no path and no time, so a passage is the same one in any folder and after any edit.
    chunks = chunks_of(text, 0, "knowledge", modified, "knowledge", secrets)
    return ChunkedDocument(ref, storable(path.name), modified, modified, listed.stamps[ref], chunks)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StoreError(str(path), f"over {MAX_BYTES // 1_000_000} MB", "Split it into smaller files.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise StoreError(str(path), str(error.strerror).lower(), "Check the path.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise StoreError(str(path), "not UTF-8 text", "Save it as plain text in UTF-8.")
    return text


def _walk(folder: Path) -> Iterator[Path]:
    """Without hidden files, editors' backups, media, and links, which could lead out of the folder."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.name.endswith("~") or path.is_symlink():
            continue
        if path.is_dir():
            yield from _walk(path)
        elif path.is_file() and not mimetypes.types_map.get(path.suffix.lower(), "").startswith(_MEDIA):
            yield path
