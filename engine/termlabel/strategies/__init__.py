"""Ways to pick what to ask: arrays in, indices out."""

# Values are "module:name", so that listing the choices imports none of them.
STRATEGIES = {
    "spread": "termlabel.strategies.spread:SPREAD",
    "margin": "termlabel.strategies.margin:MARGIN",
    "least-confidence": "termlabel.strategies.least_confidence:LEAST_CONFIDENCE",
    "entropy": "termlabel.strategies.entropy:ENTROPY",
    "random": "termlabel.strategies.random:RANDOM",
    "boosting": "termlabel.strategies.boosting:QUERY_BY_BOOSTING",
}
DEFAULT_STRATEGY = "spread"
