"""Text that nobody can guess, for names and passwords."""

import secrets
import string


def random_text(length: int) -> str:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(length))
