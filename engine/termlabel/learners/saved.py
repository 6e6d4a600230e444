"""A classifier as a safetensors file, with the features that it was trained on."""

import json
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from termlabel.files import write_whole
from termlabel.learners import CLASSIFIERS
from termlabel.learners.classifier import Classifier

MODEL = "model.safetensors"


class Saved(NamedTuple):
    classifier: Classifier
    about: dict[str, Any]
    """`backbone` is the model's name, `preprocessing` its description, `number` the retraining."""


def save_classifier(path: Path, classifier: Classifier, about: Mapping[str, Any]) -> None:
    tensors = {name: np.require(each, None, "C") for name, each in classifier.tensors().items()}
    write_whole(path, save(tensors, {"kind": classifier.kind, "about": json.dumps(about)}))


def load_classifier(path: Path) -> Saved | None:
    """None if the file is missing, damaged or no classifier."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            kind = pkgutil.resolve_name(CLASSIFIERS[metadata["kind"]])
            return Saved(kind.from_tensors(file.get_tensors()), json.loads(metadata["about"]))
    except (OSError, SafetensorError, KeyError, ValueError):
        return None
