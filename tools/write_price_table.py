"""Writes generator/analysis/price_table.json from the installed genai-prices (MIT, by Pydantic Services Inc.).

To bring the table up to date: pip install -U genai-prices && python tools/write_price_table.py
"""

import json
from datetime import date
from importlib.metadata import version
from pathlib import Path

from genai_prices import types
from genai_prices.data import providers

from tracefolio.analysis.prices import TABLE_PATH, model_name

# The models' own makers, and where a maker sells in several countries, its price in dollars first.
MAKERS = ("anthropic", "openai", "google", "deepseek", "moonshotai", "zai", "zhipuai", "minimax", "x-ai", "mistral")
RESOLD = ("openrouter", "qwen/")  # the source has no prices from this maker
RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def spellings(clause):
    if isinstance(clause, types.ClauseOr | types.ClauseAnd):
        return [name for inner in getattr(clause, "or_", None) or clause.and_ for name in spellings(inner)]
    return [name for kind in ("equals", "starts_with", "contains") if (name := getattr(clause, kind, None))]


def rates(price):
    """The first holds for a request of any size, and each later one above its number of input tokens."""
    given = {rate: value for rate in RATES if (value := vars(price).get(f"{rate}_mtok")) is not None}
    starts = sorted({0} | {tier.start for value in given.values() for tier in getattr(value, "tiers", ())})
    for start in starts if {"input", "output"} <= given.keys() else ():
        yield {"above": start} if start else {}, {rate: rate_above(value, start) for rate, value in given.items()}


def rate_above(value, start):
    passed = [tier.price for tier in getattr(value, "tiers", ()) if tier.start <= start]
    return float(passed[-1] if passed else getattr(value, "base", value))


def condition(constraint):
    if isinstance(constraint, types.StartDateConstraint):
        return {"since": constraint.start_date.isoformat()}
    if isinstance(constraint, types.TimeOfDateConstraint):
        return {
            "minutes": [moment.hour * 60 + moment.minute for moment in (constraint.start_time, constraint.end_time)]
        }
    return {}


def prices_of(model):
    periods = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
    return [condition(each.constraint) | size | amounts for each in periods for size, amounts in rates(each.prices)]


def main():
    by_id = {provider.id: provider for provider in providers}
    table = {}
    for provider, prefix in [*((by_id[name], "") for name in MAKERS), (by_id[RESOLD[0]], RESOLD[1])]:
        for model in provider.models:
            for name in (model.id, *spellings(model.match)):
                found = provider.find_model(name.lower())
                if name.startswith(prefix) and ":" not in name and found and (prices := prices_of(found)):
                    table.setdefault(model_name(name), prices)
    names = {}
    for name, prices in sorted(table.items()):
        names.setdefault(json.dumps(prices), []).append(name)
    lines = ",\n".join(f'{{"names": {json.dumps(alike)}, "prices": {prices}}}' for prices, alike in names.items())
    source = f"genai-prices {version('genai-prices')}, MIT License, Copyright (c) Pydantic Services Inc."
    text = f'{{"source": "{source}", "date": "{date.today()}", "models": [\n{lines}\n]}}\n'
    Path(TABLE_PATH).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
