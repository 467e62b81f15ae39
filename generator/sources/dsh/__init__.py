from ..store import Reader

READER = Reader((), list, lambda probe: None)
