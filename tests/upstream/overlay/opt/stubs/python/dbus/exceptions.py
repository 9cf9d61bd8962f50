class DBusException(Exception):  # noqa: N818
    pass
