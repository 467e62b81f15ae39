"""From stores to redacted sessions: discover, select, read. Every command gets its sessions here."""
