"""Reading a site's search index as docs/formats.md describes it."""

import base64
import zlib


def indexed_terms(site):
    packed = (path.read_text().split('"')[1] for path in site.path.glob("search/*.js"))
    return {
        line.split()[0] for data in packed for line in zlib.decompress(base64.b64decode(data)).decode().split("\n")[1:]
    }
