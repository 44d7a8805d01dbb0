import json
import os
import subprocess
import sys

import onnx
import pytest
from msgspec.structs import replace

from tests.support import DATA, DEMO_MODEL, ask, rules
from whytree.errors import ModelFileError
from whytree.inference.model import Model
from whytree.store.model_file import serialize

GOOD = DEMO_MODEL.read_bytes()


def test_a_format_1_file_gives_its_recorded_answers():
    model = Model.open(DATA / "format-1" / "model.onnx")
    recorded = json.loads((DATA / "format-1" / "answers.json").read_text("utf-8"))
    assert rules(model) == recorded["rules"]
    assert ask(model, recorded["instances"]) == recorded["predictions"]
    amount, job, size, *_ = model.description.columns
    assert (amount.label, amount.unit, amount.change) == ("Amount", "EUR", "down")
    assert (job.names, size.ordered) == ({"temp": "temporary"}, True)


@pytest.mark.parametrize(
    "damaged",
    [b"", b"text", GOOD[: len(GOOD) // 2], GOOD[:-1], GOOD.replace(b"partime", b"partimf", 1)],
    ids=range(5),
)
def test_damaged_files_are_refused(damaged):
    with pytest.raises(ModelFileError, match=r"half copied|damaged"):
        Model(damaged)


def test_a_newer_format_says_to_upgrade():
    model = onnx.load_from_string(GOOD)
    model.metadata_props[0].value = "3"
    with pytest.raises(ModelFileError, match=r"format 3.*upgrade"):
        Model(model.SerializeToString())


def point_at_a_file(attributes):
    tensor = attributes["nodes_splits"].t
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="pyproject.toml")


def loop(attributes):
    attributes["nodes_truenodeids"].ints[0] = 0


def swap_leaves(attributes):
    tensor = attributes["leaf_weights"].t
    tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor)[::-1]))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [(point_at_a_file, "another file"), (loop, "loop"), (swap_leaves, "disagree")],
)
def test_a_valid_checksum_is_not_trusted(edit, cause):
    model = onnx.load_from_string(GOOD)
    (operator,) = (node for node in model.graph.node if node.op_type == "TreeEnsemble")
    edit({attribute.name: attribute for attribute in operator.attribute})
    with pytest.raises(ModelFileError, match=cause):
        Model(serialize(model, Model(GOOD).description))


def test_a_card_whose_nodes_do_not_join_is_refused():
    description = Model(GOOD).description
    broken = replace(description, tree=replace(description.tree, nodes=description.tree.nodes[:-1]))
    with pytest.raises(ModelFileError, match="join"):
        Model(serialize(onnx.load_from_string(GOOD), broken))


@pytest.mark.parametrize(
    "statement",
    [
        "import whytree.inference.model",
        "import whytree.server",
        "from whytree_training import export",
    ],
)
def test_telemetry_is_off_before_onnxruntime_loads(statement):
    spy = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'onnxruntime'"
        " and (print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True), os._exit(0)))\n"
    )
    environment = {
        name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"
    }
    assert (
        subprocess.check_output([sys.executable, "-c", spy + statement], env=environment, text=True)
        == "1\n"
    )
