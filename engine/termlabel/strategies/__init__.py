"""Ways to pick what to ask: arrays in, indices out."""

# Values are "module:name", so that listing the choices imports none of them.
STRATEGIES: dict[str, str] = {}
