"""Masking secrets and personal data: `sessions.find_secrets`, then `sessions.mask`."""

from .settings import Redaction, UserRules

__all__ = ["Redaction", "UserRules"]
