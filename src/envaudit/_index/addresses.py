"""The addresses of indexes and files."""

import os
import re
from urllib.parse import urlsplit

ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".tar")


def is_wheel_address(url: str) -> bool:
    parts = urlsplit(url)
    if parts.scheme == "file":
        from urllib.request import url2pathname

        return parts.path.endswith(".whl") and not os.path.isdir(url2pathname(parts.path))
    return parts.scheme in ("http", "https") and parts.path.endswith(".whl")


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)
