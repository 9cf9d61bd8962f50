import os


def assert_matches(path, text):
    """Compare with a committed file. `make golden` rewrites it instead."""
    if os.environ.get("OSC_UPDATE_GOLDEN"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert text == path.read_text(), (
        f"{path} is out of date; if that is intended, run `make golden`"
    )
