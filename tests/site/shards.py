"""Reading a site's search files as docs/search.md describes them."""

import base64
import re
import zlib


def searched_text(site):
    """All that the files hold, unpacked."""
    packed = (path.read_text().split('"')[1] for path in sorted(site.path.glob("search/*.js")))
    return "\n".join(zlib.decompress(base64.b64decode(data)).decode("utf-8", "replace") for data in packed)


def indexed_terms(site):
    return set(re.findall(r"[^\W_]+", searched_text(site).lower()))
