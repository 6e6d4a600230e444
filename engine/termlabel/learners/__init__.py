"""Models that learn from the labels."""

# Values are "module:name", so that listing the choices imports none of them.
LEARNERS: dict[str, str] = {}
CLASSIFIERS: dict[str, str] = {}
