"""Options of `profile`."""

from pathlib import Path

from flows.options.common import OneGame, UserPath
from msdmt.outputs.claim import Claim
from msdmt.profiles.designers.choices import load_choices
from msdmt.profiles.designers.template import edited_in
from msdmt.profiles.settings import ProfileSettings


class ProfileOptions(OneGame, ProfileSettings):
    designers: UserPath | None = None
    """The designers' file. Default: the one under --out, once it has been edited."""
    model: UserPath | None = None
    """Saved profiles to apply instead of finding new ones."""

    def designers_file(self) -> Path | None:
        return self.designers or (self.out and edited_in(self.out))

    def claim(self, out: Path) -> Claim:
        from msdmt.profiles.designers.folder import profiles_claim  # loads Polars

        return profiles_claim(out, self.owners()[0], saves=not self.model)

    def check(self) -> None:
        from msdmt.profiles.saved import SavedProfiles, period_for  # loads Polars

        super().check()
        load_choices(self.designers_file())
        if self.model:
            period_for(self, SavedProfiles.load(self.model))
