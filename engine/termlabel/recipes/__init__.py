"""What to ask, what to auto-label and when to retrain. No I/O and no clock."""

# Values are "module:name", so that listing the choices imports none of them.
RECIPES = {
    "pool": "termlabel.recipes.pool:Pool",
    "stream": "termlabel.recipes.stream:Stream",
    "boosting": "termlabel.recipes.boosting:Boosting",
}
