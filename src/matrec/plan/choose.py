"""The plan that suits a run's settings."""

from matrec.params import Params, Row, optional_path
from matrec.plan.graph import Plan
from matrec.plan.maps import MapPlan


def plan_for(params: Params, rows: list[Row], watch: bool = False) -> Plan:
    return (MapPlan if optional_path(params.general.masks) else Plan)(params, rows, watch)
