"""A classifier as a safetensors file, with the features that it was trained on."""

import json
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from termlabel.arrays import checksum
from termlabel.files import write_whole
from termlabel.learners import CLASSIFIERS
from termlabel.learners.classifier import Classifier

MODEL = "model.safetensors"


class Saved(NamedTuple):
    classifier: Classifier
    about: dict[str, Any]
    """`backbone` is the model's name, `preprocessing` its description, `number` the retraining."""


def save_classifier(path: Path, classifier: Classifier, about: Mapping[str, Any]) -> None:
    write_whole(path, classifier_bytes(classifier, about))


def classifier_bytes(classifier: Classifier, about: Mapping[str, Any]) -> bytes:
    tensors = {name: np.require(each, None, "C") for name, each in classifier.tensors().items()}
    metadata = {"kind": classifier.kind, "about": json.dumps(about), "checksum": checksum(tensors)}
    return save(tensors, metadata)


def load_classifier(path: Path) -> Saved | None:
    """None if the file is missing, damaged or no classifier."""
    try:
        with safe_open(path, "numpy") as file:
            metadata, tensors = file.metadata() or {}, file.get_tensors()
        if metadata["checksum"] != checksum(tensors):
            return None
        kind = pkgutil.resolve_name(CLASSIFIERS[metadata["kind"]])
        return Saved(kind.from_tensors(tensors), json.loads(metadata["about"]))
    except (OSError, SafetensorError, KeyError, ValueError):
        return None
