"""Masking secrets and personal data: `sessions.find_secrets`, then `sessions.mask`."""

from .ordinary import may_hold_learnt_secret
from .settings import Redaction, UserRules

__all__ = ["Redaction", "UserRules", "may_hold_learnt_secret"]
