"""Keeping input errors, whose examples may be players' ids, out of Prefect's states and logs."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from msdmt.errors import InputError
from msdmt.files import write_file
from tasks.environment import home


class Withheld(InputError):
    """Its text only says where the reason is."""

    reason: str


@contextmanager
def reasons_withheld() -> Iterator[None]:
    try:
        yield
    except Withheld:
        raise
    except InputError as error:
        reason = f"{error}\n".encode(errors="replace")
        path = home() / "refusals" / f"{sha256(reason).hexdigest()[:12]}.txt"
        write_file(path, reason, private=True)
        withheld = Withheld(
            f"The input was refused. The reason may name players, so it is in {path}"
        )
        withheld.reason = str(error)
        raise withheld from None
