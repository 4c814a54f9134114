"""What matrec sees in a source."""

from matrec.commands.workspace import workspace
from matrec.data.inspection import Inspection, inspect_source
from matrec.params import Params


def inspect_photos(params: Params, everything: bool = False) -> Inspection:
    general = params.general
    with workspace(params) as space:
        return inspect_source(
            general.dataset,
            space.source(general.dataset, general.source),
            crop=params["crop"],
            splits=params["splits"],
            virtual=params["virtual"],
            seed=general.seed,
            files=params["files"],
            everything=everything,
        )
