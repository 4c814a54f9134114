"""What a report is made from: methods that were tested on the same splits of one data set."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Refit:
    """A classifier that was fitted to a part of each training set."""

    specimens: np.ndarray  # (classes,) that it was fitted to, as a mean over splits
    predictions: pd.DataFrame  # split, image and predicted


@dataclass
class Row:
    """One method, with all its classifiers and splits.

    Attributes
    ----------
    name : str
    settings : dict
        Plain values, nested or not. An "inference" entry is shown in the results.
    predictions : DataFrame
        A line for each classifier, split and test photo: classifier, split, image (the photo's index),
        predicted (a label) and probability (of that label).
    choices : DataFrame
        A line for each classifier and split: classifier, split, then what was chosen in training. A
        "solver" column is shown in the results.
    seconds_per_image : dict
        For each classifier, the time to label a photo, from its file to its label.
    fit_seconds : float
    curve : DataFrame or None
        split, then "examples" (a dictionary) or "epoch" (a network), then the measures.
    filters : RGB uint8 array or None
    projection : array of shape (photos, 2), or None
    suspects : DataFrame or None
        A line for each photo: score (the chance that its label is wrong) and suggested (another label).
    smaller : list of Refit
        The best classifier on ever more of the training specimens. The last has them all.
    ungrouped : DataFrame or None
        Its predictions on splits that ignore look-alike photos: split, image and predicted.
    """

    name: str
    settings: dict[str, Any]
    predictions: pd.DataFrame
    choices: pd.DataFrame = field(default_factory=pd.DataFrame)
    seconds_per_image: dict[str, float] = field(default_factory=dict)
    fit_seconds: float = 0.0
    curve: pd.DataFrame | None = None
    filters: np.ndarray | None = None
    projection: np.ndarray | None = None
    suspects: pd.DataFrame | None = None
    smaller: list[Refit] = field(default_factory=list)
    ungrouped: pd.DataFrame | None = None


@dataclass
class Comparison:
    """A data set and the rows that were tested on it.

    Attributes
    ----------
    dataset : str
    synthetic : bool
    protocol : str
        How the splits were drawn, in a sentence.
    paths, labels, groups : arrays of shape (photos,)
        Photos of one specimen share a group.
    image : callable
        Gives a whole photo, as an RGB uint8 array, by its index.
    rows : list of Row
    settings : dict
        Those of the whole run.
    train_command : callable
        Gives the command that trains a model, from a row's name and a classifier.
    subset : bool
        Whether these are only some of a named data set's photos.
    source : str
        The name of the folder or file that the photos came from.
    photo_ids : array of shape (photos,), or None
        What tells these photos from others, whatever their crop. By default, their paths.
    provenance : dict
        Plain values: the versions of libraries, and hashes of weights and code.
    cautions : list of str
        Sentences about the splits.
    searched : bool
        Whether the groups were found by their looks.
    one_group : list of str
        The classes whose photos nearly all look like one specimen.
    conflicts : list of lists of int
        Identical photos with different labels.
    """

    dataset: str
    synthetic: bool
    protocol: str
    paths: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    image: Callable[[int], np.ndarray]
    rows: list[Row]
    settings: dict[str, Any]
    train_command: Callable[[str, str], str]
    subset: bool = False
    source: str = ""
    photo_ids: np.ndarray | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    searched: bool = False
    one_group: list[str] = field(default_factory=list)
    conflicts: list[list[int]] = field(default_factory=list)
