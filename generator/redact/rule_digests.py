"""Detecting that the user's rules mask less than earlier ones did. A site stores only digests of the rules."""

import hashlib
from functools import cache

from ..errors import SiteError
from ..model import Record
from .settings import UserRules


def rules_digest(rules: UserRules | None) -> str | None:
    """One digest of all the rules, whatever their order."""
    if rules is None:
        return None
    return _whole_digest(UserRules(*(tuple(sorted(set(each))) for each in (rules.words, rules.patterns, rules.allow))))


def checked_rule_digests(given: UserRules | None, remembered: Record, may_unmask: bool) -> Record | None:
    """A digest for each rule. Refuses rules that may mask less than those that a site has `remembered`."""
    rules, before, earlier = given or UserRules(), remembered.get("rule_digests"), remembered.get("rules")
    # Release 0.1.0 took the rules in their given order.
    unchanged = earlier == rules_digest(given) or bool(given and earlier and earlier == _whole_digest(given))
    if unchanged and (before or not given):
        return before
    masks = {*(_slow_digest(word.strip().casefold()) for word in rules.words), *map(_slow_digest, zip(rules.patterns))}
    allows = set(map(_slow_digest, rules.allow))
    if remembered and not unchanged and not may_unmask:
        if earlier and not (before and masks >= set(before["masks"])):
            raise SiteError(
                "this site was built with other --redact-rules or --secrets-from, and may now mask less; "
                "give all the earlier rules again, or pass --allow-unmask"
            )
        if not allows <= set(before["allows"] if before else ()):
            raise SiteError("a new `allow` rule would unmask text in this site; pass --allow-unmask if that is meant")
    return {"masks": sorted(masks), "allows": sorted(allows)} if given else None


def _whole_digest(rules: UserRules) -> str:
    return _slow_digest(rules, cost=14, size=8)


@cache
def _slow_digest(value: object, cost: int = 12, size: int = 3) -> str:
    """A slow, short digest. The rules name what must stay secret, so they must be hard to guess from it."""
    return hashlib.scrypt(ascii(value).encode(), salt=b"tracefolio", n=1 << cost, r=8, p=1, dklen=size).hex()
