"""Folder to features: termlabel against a stock timm loop and a tuned one, on the same cores.

    python -m tests.benchmarks.embedding FOLDER [--timed 512] [--photos 64] [--probe 1000]

FOLDER has one subfolder a class. Loading a model is left out of every rate.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import timm
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset

from termlabel.features.cores import usable_cores
from termlabel.features.devices import has_bf16
from termlabel.features.extractor import Extractor
from termlabel.features.weights import SMALL
from termlabel.media.scan import is_sound, scan

CORES = usable_cores()
WIDTH = 384
TYPES = {"int8": torch.int8, "bf16": torch.bfloat16, "fp32": torch.float32}


class Files(Dataset):
    def __init__(self, paths, load):
        self.paths, self.load = paths, load

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, item):
        return self.load(self.paths[item])


def stock():
    model = timm.create_model(SMALL, pretrained=True, num_classes=0, img_size=224).eval()
    config = timm.data.resolve_data_config({"input_size": (3, 224, 224)}, model=model)
    transform = timm.data.create_transform(**config)

    @torch.inference_mode()
    def run(paths):
        files = Files(paths, lambda path: transform(Image.open(path).convert("RGB")))
        return torch.cat([model(batch) for batch in DataLoader(files, 32, num_workers=CORES)])

    return run


def tuned(batch_size):
    kind = torch.bfloat16 if has_bf16() else torch.float32
    model = timm.create_model(SMALL, pretrained=True, num_classes=0, img_size=112).eval().to(kind)
    mean, std = (torch.tensor(model.pretrained_cfg[name]) * 255 for name in ("mean", "std"))

    def load(path):
        image = Image.open(path)
        image.draft("RGB", (112, 112))
        return np.array(image.convert("RGB").resize((112, 112), Image.Resampling.BICUBIC))

    @torch.inference_mode()
    def run(paths):
        loader = DataLoader(Files(paths, load), batch_size, num_workers=CORES)
        batches = (((batch - mean) / std).permute(0, 3, 1, 2).to(kind) for batch in loader)
        return torch.cat([model(batch) for batch in batches]).float()

    return run


def ours(input, model=SMALL):
    warm = Extractor(model, "cpu", CORES)

    def run(paths):
        with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, TERMLABEL_CACHE=empty):
            warm._caches.clear()
            rows = np.concatenate([batch.rows for batch in warm.embed(input, enumerate(paths))])
            return warm.cache(input).values[rows].astype(np.float32)

    return run


def rate(run, paths):
    """Files a second, at the better of two tries."""
    run(paths[:8])
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        run(paths)
        seconds.append(time.perf_counter() - start)
    return len(paths) / min(seconds)


def peak(precision):
    """Operations a second when every core multiplies matrices that fit its cache."""
    product = torch._int_mm if precision == "int8" else torch.mm
    left, right = (torch.ones(1024, 512, dtype=TYPES[precision]) for _ in range(2))

    def best(_):
        torch.set_num_threads(1)
        seconds = []
        for _ in range(200):
            start = time.perf_counter()
            product(left, right.T)
            seconds.append(time.perf_counter() - start)
        return 2 * 1024 * 1024 * 512 / min(seconds)

    with ThreadPoolExecutor(CORES) as pool:
        return sum(pool.map(best, range(CORES)))


def operations(side, width=WIDTH, depth=12, patch=14):
    """The multiplications and additions of DINOv2-S's matrix products, for one picture."""
    tokens = (side // patch) ** 2 + 1
    block = tokens * 12 * width**2 + 2 * tokens**2 * width
    return 2 * (depth * block + (tokens - 1) * 3 * patch**2 * width)


def large_photos(paths, folder):
    """Enlarged to 12 megapixels, with a sensor's grain so that they weigh what real ones do."""
    grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
    for number, path in enumerate(paths):
        pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))) + grain
        Image.fromarray(pixels.clip(0, 255).astype("u1")).save(folder / f"{number}.jpg", quality=92)
    return sorted(folder.iterdir())


def compare(title, paths, slow_paths):
    """The slower loops get fewer files, to keep the run short."""
    base = rate(stock(), slow_paths)
    best = max(rate(tuned(size), paths) for size in (8, 16, 32))
    quick, sharp = rate(ours("quick"), paths), rate(ours("sharp"), slow_paths)
    print(f"\n| {title} | Files a second | Against stock | Against tuned |\n|---|---|---|---|")
    for name, speed in [
        ("Stock timm, fp32, 224 px", base),
        ("Tuned timm, 112 px", best),
        ("termlabel, first pass", quick),
        ("termlabel, both passes on every file", 1 / (1 / quick + 1 / sharp)),
    ]:
        print(f"| {name} | {speed:.1f} | {speed / base:.1f}× | {speed / best:.2f}× |", flush=True)
    return quick, sharp


def probe(paths):
    """The same logistic regression on each loop's features, by five-fold cross-validation."""
    quick, sharp = ours("quick")(paths), ours("sharp")(paths)
    last_class_token = slice(-2 * WIDTH, -WIDTH)
    features = {
        "termlabel, first pass, every layer": quick,
        "termlabel, first pass, last class token": quick[:, last_class_token],
        "termlabel, second pass, every layer": sharp,
        "termlabel, second pass, last class token": sharp[:, last_class_token],
        "termlabel, weight-free": ours("quick", "weight-free")(paths),
    }
    if not is_sound(paths[0]):
        features |= {"Stock timm": stock()(paths), "Tuned timm": tuned(16)(paths)}
    classes = [path.parent.name for path in paths]
    print(f"\n| Probe on {len(paths):,} files | Accuracy |\n|---|---|")
    for name, vectors in features.items():
        head = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
        with threadpool_limits(1):
            accuracy = cross_val_score(head, np.asarray(vectors), classes, cv=5).mean()
        print(f"| {name} | {accuracy:.3f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timed", type=int, default=512, help="files to time")
    parser.add_argument("--photos", type=int, default=64, help="12-megapixel photos to time")
    parser.add_argument("--probe", type=int, default=0, help="files to measure accuracy on")
    options = parser.parse_args()
    paths = sorted(options.folder / os.fsdecode(f.path) for f in scan(options.folder, print))
    np.random.default_rng(0).shuffle(paths)
    torch.set_num_threads(CORES)
    if options.probe:
        probe(paths[: options.probe])
    if options.photos:
        with tempfile.TemporaryDirectory() as folder:
            photos = large_photos(paths[: options.photos], Path(folder))
            size = np.mean([photo.stat().st_size for photo in photos]) / 1e6
            compare(f"12 megapixels, {size:.1f} MB", photos, photos)
    if options.timed:
        timed = paths[: options.timed]
        quick, sharp = compare(f"{CORES} cores", timed, timed[: options.timed // 4])
        precision = Extractor(SMALL, "cpu").spec("quick").precision
        most = peak(precision)
        shares = quick * operations(112) / most, sharp * operations(224) / most
        print(f"\nPeak {precision} arithmetic: {most / 1e12:.2f} TOP/s.", end=" ")
        print("First pass {:.0%} of it, second pass {:.0%}.".format(*shares))


if __name__ == "__main__":
    main()
