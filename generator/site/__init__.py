"""The site on disk: build, file names, catalogue, search index and ledger."""
