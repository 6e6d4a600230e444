"""The files of a session. Ids count up from 0, and an id never comes to mean other bytes."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from termlabel.arrays import Ints, Mask
from termlabel.session.database import Database

FileFacts = tuple[bytes, int, int]  # path, size, mtime_ns


class Item(NamedTuple):
    id: int
    path: bytes
    size: int
    mtime_ns: int
    hash: bytes | None
    error: str | None
    presence: str  # present, missing or replaced


class Findings(Struct, omit_defaults=True):
    """What was learned about the files, for the session's writer to store."""

    added: list[FileFacts] = []
    updated: list[tuple[int, FileFacts]] = []  # the same bytes: touched, renamed or back again
    missing: list[int] = []
    replaced: list[int] = []
    hashes: list[tuple[int, bytes]] = []
    errors: list[tuple[int, str]] = []
    problems: list[str] = []  # to show, such as a folder that cannot be read
    scan_ended: bool = False


class Items:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.revision = -1
        self.folder = Path()
        self.present: Mask = np.empty(0, np.bool_)
        self.replaced: Mask = np.empty(0, np.bool_)
        self.usable: Mask = np.empty(0, np.bool_)
        self.originals: Ints = np.empty(0, np.int32)
        self.scans = 0  # how many scans have run to their end

    def __len__(self) -> int:
        return len(self.present)

    def __getitem__(self, item: int) -> Item:
        return self._select("id = ?", int(item))[0]

    def since(self, first: int = 0) -> list[Item]:
        return self._select("id >= ? AND id < ?", first, len(self))

    def paths(self) -> list[bytes]:
        """By item, the path relative to the folder."""
        rows = self._database.rows("SELECT path FROM items WHERE id < ? ORDER BY id", (len(self),))
        return [path for (path,) in rows]

    def named(self, text: str = "") -> Ints:
        """The items whose path holds `text`, in path order. Case matters only beyond ASCII."""
        [(ids,)] = self._database.rows(
            "SELECT group_concat(id) FROM (SELECT id FROM items WHERE presence != 'replaced'"
            " AND (instr(lower(CAST(path AS TEXT)), lower(?)) OR instr(lower(CAST(path AS TEXT)),"
            " lower(?))) ORDER BY path)",
            (unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)),
        )
        found = np.fromstring(ids or "", np.int64, sep=",")  # one string is far quicker than rows
        return found[found < len(self)]

    def unhashed(self, ids: Iterable[int]) -> list[tuple[int, bytes]]:
        """Those of `ids` that have no hash yet, with their paths."""
        return self._database.rows(
            "SELECT id, path FROM items WHERE hash IS NULL"
            " AND id IN (SELECT value FROM json_each(?)) ORDER BY id",
            (str(list(map(int, ids))),),
        )

    def file(self, path: bytes) -> Path:
        return self.folder / os.fsdecode(path)

    def refresh(self) -> bool:
        revision = self._database.get("items_revision", 0)
        if revision == self.revision:
            return False
        [(count,)] = self._database.rows("SELECT coalesce(max(id) + 1, 0) FROM items")
        odd = self._database.rows(
            "SELECT id, coalesce(original, id), error IS NULL, presence = 'present',"
            " presence = 'replaced' FROM items"
            " WHERE original IS NOT NULL OR error IS NOT NULL OR presence != 'present'"
        )
        ids, originals, readable, present, replaced = np.array(odd, np.int32).reshape(-1, 5).T
        self.originals = np.arange(count, dtype=np.int32)
        self.present, self.usable = np.ones(count, np.bool_), np.ones(count, np.bool_)
        self.replaced = np.zeros(count, np.bool_)
        self.originals[ids], self.replaced[ids] = originals, replaced
        self.present[ids], self.usable[ids] = present, present & readable
        self.folder = Path(os.fsdecode(self._database.get("folder")))
        self.scans = self._database.get("scans", 0)
        self.revision = revision
        return True

    def store(self, found: Findings) -> None:
        """Safe to repeat, since a restarted engine may report the same again."""
        with self._database.transaction() as db:
            for presence, items in (("missing", found.missing), ("replaced", found.replaced)):
                db.executemany(
                    "UPDATE items SET presence = ? WHERE id = ? AND presence != 'replaced'",
                    [(presence, item) for item in items],
                )
            db.executemany(
                "UPDATE OR IGNORE items SET path = ?, size = ?, mtime_ns = ?, error = NULL,"
                " presence = 'present' WHERE id = ?",
                [(*facts, item) for item, facts in found.updated],
            )
            db.executemany(
                "INSERT OR IGNORE INTO items (id, path, size, mtime_ns)"
                " VALUES ((SELECT coalesce(max(id) + 1, 0) FROM items), ?, ?, ?)",
                found.added,
            )
            db.executemany(
                "UPDATE items SET hash = :hash, original = (SELECT coalesce(original, id)"
                " FROM items WHERE hash = :hash LIMIT 1) WHERE id = :id AND hash IS NULL",
                [{"id": item, "hash": digest} for item, digest in found.hashes],
            )
            db.executemany(
                "UPDATE items SET error = ? WHERE id = ?",
                [(reason, item) for item, reason in found.errors],
            )
            if found.scan_ended:
                self._count("scans")
            self._count("items_revision")

    def relink(self, folder: Path) -> None:
        with self._database.transaction():
            self._database.set("folder", os.fsencode(folder))
            self._count("items_revision")

    def _count(self, key: str) -> None:
        self._database.set(key, self._database.get(key, 0) + 1)

    def _select(self, where: str, *parameters: int) -> list[Item]:
        query = f"SELECT {', '.join(Item._fields)} FROM items WHERE {where} ORDER BY id"
        return list(map(Item._make, self._database.rows(query, parameters)))
