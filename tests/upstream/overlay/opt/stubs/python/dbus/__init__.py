"""A bus that knows no unit, which the installer takes to mean that none is running."""

from dbus.exceptions import DBusException


class SystemBus:
    def __init__(self, *_, **__):
        pass

    def get_object(self, *_):
        return self

    def GetUnit(self, _):  # noqa: N802
        raise DBusException


Interface = SystemBus
