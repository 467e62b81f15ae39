"""Reading what `export` wrote."""

import json
import zipfile


class Export:
    """An export as a zip, which holds every kind of output."""

    def __init__(self, cli, *arguments):
        done = cli("export", *arguments, "--format", "zip")
        self.path, self.said = cli.folder / done.stdout.strip(), done.stderr
        with zipfile.ZipFile(self.path) as archive:
            texts = {name.rpartition(".")[2]: archive.read(name).decode() for name in archive.namelist()}
        self.page, self.sidecar, self.ticket = texts["html"], texts["jsonl"], texts["md"]
        self.lines = [json.loads(line) for line in self.sidecar.split("\n") if line]
        self.session = self.lines[0]["session"]
        # A streamed reply is stored in pieces, which could hide a word from a search.
        streams = (stream for line in self.lines for stream in line.get("call", {}).get("streams", ()))
        joined = ["".join(stream.get("pieces", ())) for stream in streams]
        self.everything = "\n".join([self.path.name, self.said, *texts.values(), *joined])
