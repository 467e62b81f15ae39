"""What a reply would cost at list prices, for stores that record tokens and no cost."""

import re
import tomllib
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec

from ..errors import TracefolioError
from ..model import Usage

TABLE_PATH = Path(__file__).with_name("price_table.json")  # tools/write_price_table.py writes it

# As in "openrouter/anthropic/…", "us.anthropic.…", "…-v1:0" and "…[1m]".
_ROUTING = re.compile(r"^.*/|^([a-z]+\.)?anthropic\.|-v\d+:\d+$|\[1m\]$")
_RELEASE = re.compile(r"[-@](latest|preview|\d{8}|\d{4}-\d\d-\d\d|\d\d-\d\d|\d{4})$")
_EPOCH = date(1970, 1, 1).toordinal()

Rate = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Price(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """US dollars per million tokens. A missing `cache_read` or `cache_write` rate defaults to the input rate."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None

    def of(self, usage: Usage) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        surcharge = 0 if self.cache_write_1h is None else self.cache_write_1h - write
        cached = usage.cache_read * read + usage.cache_write * write + usage.cache_write_1h * surcharge
        return (usage.input * self.input + usage.output * self.output + cached) / 1e6


class _ListPrice(Price):
    since: date | None = None
    minutes: tuple[int, int] | None = None  # of the day in UTC, for peak hours
    above: int = 0  # tokens in the request

    def applies(self, usage: Usage, time: int) -> bool:
        day, minute = divmod(time // 60_000, 1440)
        start, end = self.minutes or (0, 0)
        return (
            (not self.above or usage.context > self.above)
            and (self.since is None or self.since.toordinal() <= _EPOCH + day)
            and (start == end or (minute - start) % 1440 < (end - start) % 1440)
        )


class _PricedModels(msgspec.Struct):
    names: list[str]
    prices: list[_ListPrice]  # the last one whose conditions hold is used


class PriceTable(msgspec.Struct):
    date: str
    models: list[_PricedModels]


OwnPrices = dict[str, dict[str, float]]  # by model, the fields of a Price; a site remembers them in this form


@cache
def price_table() -> PriceTable:
    return msgspec.json.decode(TABLE_PATH.read_bytes(), type=PriceTable)


def read_prices(path: Path) -> OwnPrices:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise TracefolioError(f"{path} is not TOML in UTF-8: {error}") from error
    prices = {}
    for model, rates in tables.items():
        try:
            prices[model.lower()] = msgspec.to_builtins(msgspec.convert(rates, Price))
        except msgspec.ValidationError as error:
            shape = 'Each model is a table such as ["glm-4.7"], in quotes, with `input` and `output`'
            raise TracefolioError(f"{path}: {model}: {error}. {shape}") from error
    return prices


def model_name(model: str) -> str:
    """One spelling for a model, whichever provider served it."""
    return _ROUTING.sub("", model.lower()).replace(".", "-")


def estimate(model: str, usage: Usage, time: int, own: OwnPrices) -> float | None:
    """The estimated cost, or None for a model with no known price. "-mini" and "-free" variants are other models."""
    names = _names(model)
    if own:
        by_name = {model_name(name): price for name, price in own.items()}
        if price := own.get(model.lower()) or next(filter(None, map(by_name.get, names)), None):
            return Price(**price).of(usage)
    prices = _list_prices(names)
    for listed in prices[:0:-1]:
        if listed.applies(usage, time):
            return listed.of(usage)
    return prices[0].of(usage) if prices else None


@cache
def _names(model: str) -> tuple[str, ...]:
    """The model's name, then the same without each ending that only names a release."""
    names = [model_name(model[:200])]
    while (shorter := _RELEASE.sub("", names[-1])) != names[-1]:
        names.append(shorter)
    return tuple(names)


@cache
def _list_prices(names: tuple[str, ...]) -> list[_ListPrice]:
    return next((models.prices for name in names for models in price_table().models if name in models.names), [])
