"""Options of `profile`."""

from flows.options.common import OneGame


class ProfileOptions(OneGame):
    pass
