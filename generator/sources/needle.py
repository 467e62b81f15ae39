from .prefilter import Prefilter as Needle

__all__ = ["Needle"]
