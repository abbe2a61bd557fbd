"""The one check of an output folder, made before any work and again on delivery."""

import fcntl
import glob
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from msdmt.data.game import Game
from msdmt.errors import InputError
from msdmt.files import atomic_write, create_like, digest_of, local_path, remove_drafts
from msdmt.outputs.owner import Owner, RecordedOwner
from msdmt.outputs.record import RECORD, Entry, FolderRecord

_LISTS_OF_PLAYERS = ("scores.*", "lapsed.csv", "history/*", "profiles.csv", "members.json")


@dataclass(frozen=True)
class Claim:
    """What a command will write in a folder, and for which games."""

    folder: Path
    games: Sequence[Owner]
    writes: Sequence[str]
    """Globs of the files that it may replace."""
    adds_to: Sequence[str] = ()
    """Globs of files that it leaves, but which must not be another game's."""
    any_game: bool = False
    """Whether our own results for other games may be replaced."""
    advice: str = "Move it away, or choose another --out."

    def check(self) -> None:
        """Refuse unless all that would be replaced is ours and this game's. Nothing is written."""
        require_writable(self.folder)
        if self.folder.exists():
            with _locked(self.folder):
                Delivery(self).check()

    def require_apart_from(self, game: Game, inputs: Iterable[Path]) -> None:
        """Results must neither replace the game's files nor be read as more of them."""
        folder, files = self.folder.resolve(), [file.resolve() for file in inputs]
        patterns = [os.path.normpath(table.path) for table in game.tables.values()]
        for name in [*self.writes, *self.adds_to]:
            replaced = any(file.match(f"{glob.escape(str(folder))}/{name}") for file in files)
            read = name.endswith((".csv", ".parquet")) and any(map((folder / name).match, patterns))
            if replaced or read:
                raise InputError(
                    f"{folder / name} would be both a result and one of {game.name}'s own files. "
                    "Choose another --out."
                )

    @contextmanager
    def delivery(self) -> Iterator["Delivery"]:
        """Other runs wait for the folder meanwhile."""
        require_writable(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        with _locked(self.folder):
            yield Delivery(self)


class Delivery:
    """A locked output folder, and its record."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.folder = claim, claim.folder
        self.record = _record_of(claim.folder)
        self.games = [game.seen_from(claim.folder) for game in claim.games]

    def check(self) -> None:
        self._require_replaceable(self._find(self.claim.writes))
        for name in self._find(self.claim.adds_to):
            self._require_same_game(name)

    def put(
        self, files: Mapping[str, Path], clear: Sequence[str] = (), private: Collection[str] = ()
    ) -> None:
        """Copy in `files`, in order, after removing the earlier results that match `clear`.

        Lists of players are private, and so are the files named in `private`.
        """
        stale = [name for name in self._find(clear) if os.path.lexists(self.folder / name)]
        self._require_replaceable([*files, *stale])
        entries = self.record.files
        with ExitStack() as renames:  # nothing is replaced until everything is copied
            for name, source in reversed([*files.items()]):
                target = self.folder / name
                remove_drafts(target)
                secret = name in private or any(map(Path(name).match, _LISTS_OF_PLAYERS))
                draft = renames.enter_context(atomic_write(target))
                with source.open("rb") as content, create_like(target, draft, secret) as copy:
                    shutil.copyfileobj(content, copy)
                before = entries[name].digests if name in entries else []
                entries[name] = Entry(digests=[*before, digest_of(source)], games=self.games)
            self.record.save(self.folder)  # first, so that a killed run leaves nothing unclaimed
            for name in stale:
                (self.folder / name).unlink()
        for name in {*stale} - {*files}:
            del entries[name]
        for name in files:
            entries[name].digests = entries[name].digests[-1:]
        for entry in entries.values():  # the record follows a game that has moved or got a name
            entry.games = [next(filter(old.admits, self.games), old) for old in entry.games]
        self.record.save(self.folder)

    def _find(self, patterns: Sequence[str]) -> list[str]:
        found = []
        for pattern in patterns:
            self._require_parents(pattern)
            # Unlike Path.glob, this finds broken links.
            found += sorted(glob.glob(pattern, root_dir=self.folder))  # noqa: PTH207
        return found

    def _require_replaceable(self, names: Sequence[str]) -> None:
        for name in names:
            self._require_parents(name)
            path, entry = self.folder / name, self.record.files.get(name)
            if not os.path.lexists(path):
                continue
            if not entry or path.is_symlink() or not path.is_file():
                raise self._in_the_way(path, "MSDMT did not write it")
            self._require_same_game(name)
            if digest_of(path) not in entry.digests:
                raise self._in_the_way(path, "it has been changed since MSDMT wrote it")

    def _require_parents(self, name: str) -> None:
        for parent in Path(name).parents:
            if os.path.lexists(path := self.folder / parent) and not path.is_dir():
                raise self._in_the_way(path, "it is not a folder")

    def _require_same_game(self, name: str) -> None:
        entry = self.record.files.get(name)
        for owner in entry.games if entry and not self.claim.any_game else ():
            if not any(map(owner.admits, self.games)):
                raise self._another_game(name, owner)

    def _in_the_way(self, path: Path, cause: str) -> InputError:
        return InputError(f"{path} is in the way: {cause}. {self.claim.advice}")

    def _another_game(self, name: str, owner: RecordedOwner) -> InputError:
        kinds = {"model": "model", "scores": "scores", "history": "scores", "profiles": "profiles"}
        kind = kinds.get(Path(Path(name).parts[0]).stem, "results")
        described = f", described by {owner.paths[0]}" if owner.paths else ""
        which = "a simulated game" if owner.simulated else "another game"
        return InputError(
            f"{self.folder} holds the {kind} of {owner.name!r}, {which}{described}. Give each game "
            f"its own --out. If it is the same game, `name` in game.yaml settles it: set it to "
            f"{owner.name!r}."
        )


def files_in(folder: Path, last: str = "report.html") -> dict[str, Path]:
    """A folder's files, except hidden ones, with `last` at the end to mark a whole delivery."""
    paths = sorted(folder.rglob("[!.]*"), key=lambda path: (path.name == last, path))
    return {str(path.relative_to(folder)): path for path in paths if path.is_file()}


def require_writable(folder: Path) -> None:
    existing = next(p for p in [local_path(folder), *folder.parents] if os.path.lexists(p))
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"Cannot write under {existing}. Choose another --out.")


def _record_of(folder: Path) -> FolderRecord:
    try:
        return FolderRecord.model_validate_json((folder / RECORD).read_bytes())
    except (FileNotFoundError, ValidationError):
        from msdmt.outputs.unrecorded import recognise  # loads Polars

        return recognise(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Locks the folder itself, since a lock file would be left in a folder that we refuse."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
