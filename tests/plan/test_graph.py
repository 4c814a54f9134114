"""Every setting, changed in turn, must change the jobs of exactly the stages that use it."""

import json
from dataclasses import asdict

import pytest
import yaml

from matrec.core.errors import MatrecError
from matrec.params import Params, flatten, load_params
from matrec.plan.graph import Plan
from stages.plan import stage_jobs
from tests.support import ROOT, write_photos, write_weights

ROWS = {
    "descriptors": ["lbp-u2", "mlbp", "lqp", "color", "kdes"],
    "s3c": ["s3c", "s3c-joint-gray", "s3c-transfer"],
    "combined": ["s3c-stacked", "both"],
    "deep": ["resnet", "deep-ten", "dep", "multer", "fv-cnn"],
    "frozen": ["frozen"],
}


def at(stage, *rows):
    return {f"{stage}/{row}" for row in rows}


NETWORKS = ROWS["deep"][:4]
SAMPLE, LEARN, ENCODE = (at(stage, *ROWS["s3c"]) for stage in ("sample", "learn", "encode"))
STACKED, COMBINE, EXPORT = (
    at("combine", "s3c-stacked"),
    at("combine", *ROWS["combined"]),
    at("export", "mlbp"),
)
LEARNERS = at("histograms", "lqp", "color", "kdes") | COMBINE  # their jobs include that of `split`
CLASSIFY = at("classify", *(row for rows in ROWS.values() for row in rows))
DEEP = at("train", *ROWS["deep"]) | at("backbone", "frozen")
TRANSFER = at("sample", "s3c-transfer")

# Written from what each setting means, and not from the plan. `report` lists the settings, so it is apart.
USERS = {
    "dataset": {"download", "crop"},
    "source": {"crop"},
    "files": {"crop"},
    "crop": {"crop"} | TRANSFER | EXPORT,
    "transfer": TRANSFER,
    "splits": {"split"} | LEARNERS | EXPORT,
    "seed": {"split"} | LEARNERS | SAMPLE | LEARN | ENCODE | at("train", *ROWS["deep"]) | CLASSIFY | EXPORT,
    "device": LEARN | ENCODE | STACKED | DEEP | EXPORT | CLASSIFY - at("classify", *NETWORKS),
    "weights": DEEP,
    "patch": SAMPLE | LEARN | ENCODE,
    "lbp": {"histograms/lbp-u2", "combine/both"},
    "mlbp": {"histograms/mlbp"} | EXPORT,
    "lqp": {"histograms/lqp"},
    "color": {"histograms/color", "combine/both"},
    "kdes": {"histograms/kdes"},
    "sample": SAMPLE | LEARN | ENCODE | STACKED,
    "learn": LEARN | ENCODE | STACKED,
    "encode": ENCODE | STACKED,
    "joint": {f"{stage}/s3c-joint-gray" for stage in ("sample", "learn", "encode")},
    "stack": STACKED,
    "train": at("train", *NETWORKS),
    **{name: at("train", name) for name in ("multer", "deep-ten", "dep", "fv-cnn")},
    "frozen": {"backbone/frozen"},
    "pooling": {"backbone/frozen"},
    "classify": EXPORT | CLASSIFY - at("classify", *NETWORKS),
    "export": EXPORT,
}
NO_RESULT = ("runtime", "virtual", "maps", "masks")  # of photos in class folders
WORDS = ["auto", "cpu", "none", "exact", "halves", "hv", "opposite", "binary", "ri", "double", "all", "sgd"]
WORDS += ["step", "linear", "float32", "log", "mpi-vips", "test_vit"]


@pytest.fixture(scope="module")
def base(tiny_params, photo_folder):
    chosen = [
        f"methods={json.dumps(ROWS)}",
        "variants.combined.both={method: concat, parts: [lbp-u2, color]}",
    ]
    chosen += ["dataset=folder", f"source={photo_folder}", "export.methods=[mlbp]"]
    return load_params(tiny_params, chosen).plain()


def jobs(values):
    """Each stage's job, by a name such as learn/s3c."""
    found = {"/".join(file.with_suffix("").parts[2:]): job for file, job in stage_jobs(Params(values))}
    return {name: asdict(job) for name, job in found.items()}


def changed(before, values):
    after = jobs(values)
    return {name for name in after if before.get(name) != after[name]}


def with_value(values, key, value):
    head, _, rest = key.partition(".")
    return values | {head: with_value(values[head], rest, value) if rest else value}


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value + 2, value - 1, value / 2, 0.5]
    if isinstance(value, list):
        return (
            [value[:-1], *([*value[:-1], other] for other in other_values(value[-1]))] if value else [["a"]]
        )
    return [*WORDS, 3, 12]


def test_a_setting_reaches_exactly_the_stages_that_use_it(base, tmp_path):
    elsewhere = str(write_photos(tmp_path / "photos", count=2))
    weights = write_weights(tmp_path / "weights")
    for folder in (weights, base["weights"]):  # only hashed here
        (type(weights)(folder) / "test_vit.safetensors").write_bytes(b"other weights")
    special = {"source": [elsewhere], "transfer.source": [elsewhere], "weights": [str(weights)]}
    special["frozen.own"] = [{"test_resnet": {"levels": [4]}}]
    special["maps.legend"] = [{"1": "rust"}]
    before, walked = jobs(base), set()
    for key, value in flatten(base).items():
        section = key.partition(".")[0]
        if section in ("methods", "variants", "masks") or key == "export.methods":
            continue
        for other in filter(lambda other: other != value, special.get(key) or other_values(value)):
            try:
                reached = changed(before, with_value(base, key, other))
                break
            except MatrecError:
                continue
        else:
            pytest.fail(f"No other value of {key} was valid.")
        walked.add(section)
        assert reached - {"report"} == (set() if section.startswith(NO_RESULT) else USERS[section]), key
        assert not (reached and section.startswith(NO_RESULT)), key
    assert walked >= USERS.keys()


def test_a_new_row_leaves_the_others_alone(base):
    more = with_value(base, "variants.s3c", {"small": {"method": "s3c", "patch": 6}})
    assert not changed(jobs(base), more)
    more = with_value(more, "methods.s3c", [*ROWS["s3c"], "small"])
    stages = {f"{stage}/small" for stage in ("sample", "learn", "encode", "classify")}
    assert changed(jobs(base), more) == {*stages, "report"}


def test_replaced_weights_and_photos_are_seen(base, tmp_path):
    (file := tmp_path / "mine.pth").write_bytes(b"one")
    photos = write_photos(tmp_path / "elsewhere", count=1)
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/linked").symlink_to(photos / "grain")
    values = with_value(base, "variants.frozen", {"mine": {"method": "frozen", "weights": str(file)}})
    values = with_value(values, "methods.frozen", ["frozen", "mine"]) | {"source": str(tmp_path / "photos")}
    before = jobs(values)
    file.write_bytes(b"two")
    assert changed(before, values) == {"backbone/mine", "report"}
    write_photos(photos, count=1, first_seed=9)
    assert changed(before, values) == {"backbone/mine", "report", "crop"}


def test_a_weights_folder_must_supply_some_row(base, tmp_path):
    params = Params(base | {"weights": str(tmp_path)})
    with pytest.raises(MatrecError, match=r"holds no test_resnet\.safetensors"):
        Plan(params, params.rows())


def test_dvc_yaml_gives_each_stage_its_script_its_job_and_its_inputs(base):
    planned = {file.as_posix(): job for file, job in stage_jobs(Params(base))}
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"].items():
        assert stage["cmd"].split()[2] == f"stages.{name.partition('-')[0]}"
        section, key = stage.get("matrix", {"row": "${.}"})["row"][2:-1].split(".")
        for row in [] if name == "plan" else base[section][key] if section else [""]:
            text = json.dumps(stage).replace("${item.row}", row).replace("${family}", key)
            (file, *deps), (out, *_) = (json.loads(text)[part] for part in ("deps", "outs"))
            job = planned.pop(file)
            assert out == f"artifacts/{job.output}"
            taken = {f"artifacts/{output}" for output in as_they_are(job)}
            assert {"artifacts/results" if "/results/" in path else path for path in taken} == {
                dep.removesuffix("/splits.json") for dep in deps
            }
    assert not planned


def as_they_are(job):
    for other in job.inputs.values():
        yield from as_they_are(other) if other.code else [other.output]


@pytest.mark.parametrize("setting", ["tables", "tables/a.txt", ["tables/a.txt"], {"first": "tables/a.txt"}])
def test_files_that_a_user_s_method_names_count_by_content_and_stay_out_of_metrics(
    base, tmp_path, monkeypatch, setting
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "tabled.py").write_text(
        "from matrec.core.estimator import Extractor\n"
        "class Mine(Extractor):\n    def __init__(self, table=None):\n        self.table = table"
    )
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/a.txt").write_text("1")
    values = with_value(base, "variants.descriptors", {"mine": {"method": "tabled:Mine", "table": setting}})
    before = jobs(values := with_value(values, "methods.descriptors", ["mine"]))
    (tmp_path / "tables/a.txt").write_text("2")
    assert changed(before, values) == {"histograms/mine", "report"}
    assert before["report"]["settings"]["rows"]["mine"] == {}
