"""Models that learn from the labels."""

# Values are "module:name", so that listing the choices imports none of them.
LEARNERS = {
    "probe": "termlabel.learners.probe_trainer:ProbeTrainer",
    "linear": "termlabel.learners.linear:LinearLearner",
    "network": "termlabel.learners.neural:NetworkLearner",
    "cnn": "termlabel.learners.neural:CnnLearner",
    "boosted-cnn": "termlabel.learners.boosted:BoostedCnn",
    "boosted-network": "termlabel.learners.boosted:BoostedNetwork",
    "boosted-linear": "termlabel.learners.boosted:BoostedLinear",
    "boosted-features": "termlabel.learners.boosted:BoostedFeatures",
}
DEFAULT_LEARNER = "probe"
# What a `Learner` fits, by its `kind`.
MODELS = {
    "linear": "termlabel.learners.linear:Linear",
    "network": "termlabel.learners.neural:Network",
    "committee": "termlabel.learners.boosted:Committee",
}
CLASSIFIERS = {
    "probe": "termlabel.learners.probe:Probe",
    "plain": "termlabel.learners.plain:PlainClassifier",
}
