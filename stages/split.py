"""Draw the splits that all methods share."""

from matrec.data.store import Store
from matrec.params import Params
from matrec.splits.protocols import draw_splits
from stages.common import SPLITS, STORES, run


def main(params: Params) -> None:
    draw_splits(Store(STORES["images"]), params["splits"], params.general.seed).save(SPLITS)


if __name__ == "__main__":
    run(main)
