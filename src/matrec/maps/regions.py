"""Maps from a model of whole photos: find regions of one texture, and classify each as if it were a photo."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

from matrec.core.images import Image
from matrec.deep.pooling import Level, pool
from matrec.maps.dense import resizes_input

GRID = 8  # pixels in the side of a cell, of which regions are made
REGION_SIDES = (80, 112, 160, 192)  # typical, in pixels, of each division into regions
LEAST_SIDE = 64  # of what a method without dense features is given

Judge = Callable[[np.ndarray], np.ndarray]  # features (n, d) -> (n, classes + 1), as for a `Scorer`


@dataclass(frozen=True)
class RegionScorer:
    """A `Scorer`. The tile is divided at several grains, and a pixel gets the mean verdict of its regions.

    A frozen CNN runs once over the tile, and its levels are pooled within each region. Any other method is
    given each region's pixels.
    """

    extractor: Any
    parts: list[Any]  # what `poolable_parts` gives
    judge: Judge

    def __call__(self, tile: Image) -> np.ndarray:
        divisions = divide(_texture(tile))
        regions = [division == number for division in divisions for number in range(division.max() + 1)]
        if self.parts:
            dense = [part.dense(tile, part.levels) for part in self.parts]
            features = np.vstack([_pooled(self.parts, dense, region) for region in regions])
        else:
            features = self.extractor.transform([_swatch(tile, region) for region in regions])
        verdicts = np.split(self.judge(features), np.cumsum([d.max() + 1 for d in divisions]))
        cells = np.mean([verdict[d] for verdict, d in zip(verdicts, divisions, strict=False)], axis=0)
        return _along_edges(cells.astype(np.float32), tile)


def divide(texture: np.ndarray) -> list[np.ndarray]:
    """Region numbers for the cells, at each grain: cuts through one tree of Ward's merges of neighbours."""
    rows, columns = texture.shape[:2]
    cells = rows * columns
    merges = ward_tree(texture.reshape(cells, -1), connectivity=grid_to_graph(rows, columns))[0]
    divisions = []
    for side in REGION_SIDES:
        done = cells - max(1, round(cells * GRID**2 / side**2))
        root = np.arange(2 * cells)
        root[merges[:done]] = cells + np.arange(done)[:, None]
        for _ in range(cells.bit_length()):  # each round doubles how far up the tree a cell has looked
            root = root[root]
        divisions.append(np.unique(root[:cells], return_inverse=True)[1].reshape(rows, columns))
    return divisions


def _texture(tile: Image) -> np.ndarray:
    """What tells regions apart, for each cell: its colour, and its contrast at three scales."""
    lab = cv2.cvtColor(tile, cv2.COLOR_RGB2Lab).astype(np.float32)
    size = tile.shape[1] // GRID, tile.shape[0] // GRID
    blurs = [lab[..., 0], *(cv2.GaussianBlur(lab[..., 0], (0, 0), sigma) for sigma in (1, 2, 4))]
    detail = np.dstack([np.abs(finer - coarser) for finer, coarser in pairwise(blurs)])
    colour, contrast = (cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in (lab, detail))
    return np.dstack([colour / (40, 10, 10), np.log(contrast + 0.5)])


def poolable_parts(extractor: Any) -> list[Any]:
    """The backbones of a frozen method, if all are CNNs: a transformer's cells each see the whole photo."""
    parts = getattr(extractor, "parts_", [extractor])
    return parts if all(hasattr(part, "statistics") and not resizes_input(part) for part in parts) else []


def _pooled(parts: list[Any], dense: list[list[np.ndarray]], region: np.ndarray) -> np.ndarray:
    def inside(level: np.ndarray) -> Level:
        share = cv2.resize(region.astype(np.float32), level.shape[1::-1], interpolation=cv2.INTER_AREA)
        return Level(level[share >= 0.5 * share.max()].T[None, :, None])

    return np.hstack(
        [pool([list(map(inside, maps))], part.statistics) for part, maps in zip(parts, dense, strict=True)]
    )


def _swatch(tile: Image, region: np.ndarray) -> Image:
    """A square from the middle of the region, mirrored out to a size that every method takes."""
    depth = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    reach = int(depth[row, column])
    top, left = (max(0, GRID * (middle - reach + 1)) for middle in (row, column))
    square = tile[top : GRID * (row + reach), left : GRID * (column + reach)]
    return np.pad(
        square, [(0, max(0, LEAST_SIDE - side)) for side in square.shape[:2]] + [(0, 0)], "symmetric"
    )


def _along_edges(cells: np.ndarray, tile: Image) -> np.ndarray:
    """Scores for each pixel: a mean over nearby cells, in which those of its own colour count most."""
    lab = cv2.GaussianBlur(cv2.cvtColor(tile, cv2.COLOR_RGB2Lab).astype(np.float32), (0, 0), 1)
    rows, columns = cells.shape[:2]
    colours = cv2.resize(lab, (columns, rows), interpolation=cv2.INTER_AREA)
    pixels = lab.reshape(rows, GRID, columns, GRID, 3).swapaxes(1, 2).reshape(rows, columns, GRID**2, 3)
    inner = (np.indices((GRID, GRID)).reshape(2, -1).T + 0.5) / GRID - 0.5
    steps = np.indices((5, 5)).reshape(2, -1).T - 2

    def around(values: np.ndarray) -> np.ndarray:
        wider = np.pad(values, [(2, 2), (2, 2), (0, 0)], mode="edge")
        return np.stack([wider[2 + y :, 2 + x :][:rows, :columns] for y, x in steps], axis=2)

    near = around(colours) * (scale := 1 / np.array([20, 6, 6], np.float32))
    logits = (pixels * scale) @ near.swapaxes(2, 3) - np.square(near).sum(3)[:, :, None] / 2
    logits -= np.square(inner[:, None] - steps).sum(2).astype(np.float32) / 2
    weights = np.exp((logits - logits.max(3, keepdims=True)).clip(min=-30))
    scores = weights @ around(cells) / weights.sum(3, keepdims=True)
    return scores.reshape(rows, columns, GRID, GRID, -1).transpose(4, 0, 2, 1, 3).reshape(-1, *tile.shape[:2])
