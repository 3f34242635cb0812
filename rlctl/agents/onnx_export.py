"""An agent as an ONNX file, which plays with nothing of rlctl. `docs/export.md` gives its inputs and outputs."""

import importlib.util
import io
import json
import logging
import warnings
from contextlib import redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlctl.agents.file import AgentFile
from rlctl.core.errors import RlctlError
from rlctl.core.spaces import part_index
from rlctl.core.spec import GameSpec
from rlctl.storage.atomic import replacing
from rlctl.version import __version__

if TYPE_CHECKING:
    from onnx import ModelProto, ValueInfoProto

    from rlctl.algorithms.export import Graph

VERSION = 1  # The version of the inputs, outputs and metadata that `docs/export.md` describes.
OPSET = 18
ONE_AT_A_TIME = "its network fixes the batch's size, as len(x) does, so the file takes one observation at a time"


def write(agent: AgentFile, path: Path) -> dict[str, Any]:
    """Returns the file's `inputs` and `outputs`, and `notes` on how it differs from the agent."""
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript"))):
        raise RlctlError("exporting to ONNX needs the extra onnx: pip install onnx onnxscript")
    from rlctl.algorithms.export_wrappers import wrapped

    graph = wrapped(agent.algorithm.export(agent.network), agent.info.spec)
    with replacing(path) as partial:
        notes = list(graph.notes)
        model = _convert(graph, batch=2)
        if _fixes_batch_size(model):
            model = _convert(graph, batch=1)
            notes.append(ONE_AT_A_TIME)
        _set_metadata(model, agent, notes)
        partial.write_bytes(model.SerializeToString())
    return {
        "inputs": {port.name: _describe_port(port) for port in model.graph.input},
        "outputs": {port.name: _describe_port(port) for port in model.graph.output},
        "notes": notes,
    }


def _fixes_batch_size(model: "ModelProto") -> bool:
    return any(port.type.tensor_type.shape.dim[0].dim_value for port in (*model.graph.input, *model.graph.output))


def _convert(graph: "Graph", batch: int) -> "ModelProto":
    """Trace the graph. A `batch` of 1 stays 1, and a larger one stands for any size, if the network allows."""
    import torch

    feed = {name: torch.zeros(batch, *port.shape, dtype=port.dtype) for name, port in graph.inputs.items()}
    dynamic_axes = {name: {0: torch.export.Dim.AUTO} for name in feed} if batch > 1 else None
    # The exporter warns of the optional packages that it does without, and prints a whole graph beside an error.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        try:
            program = torch.export.export(
                graph.eval(), (feed,), dynamic_shapes=dynamic_axes and (dynamic_axes,), strict=False
            )
            converted = torch.onnx.export(
                program, input_names=list(feed), output_names=graph.outputs, opset_version=OPSET, verbose=False
            )
        except RuntimeError as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            advice = "; a network may not branch on its values: use torch.where" if "data-dependent" in cause else ""
            raise RlctlError(f"torch cannot export this network: {cause}{advice}") from None
    assert converted
    model = converted.model_proto
    _name_batch_axis(model)
    return model


def _name_batch_axis(model: "ModelProto") -> None:
    """Call the batch axis `batch`. If its size is free, torch has given it a symbol such as `s77`."""
    graph = model.graph
    symbol = graph.input[0].type.tensor_type.shape.dim[0].dim_param
    for value in (*graph.input, *graph.output, *graph.value_info):
        for axis in value.type.tensor_type.shape.dim:
            if symbol and axis.dim_param == symbol:
                axis.dim_param = "batch"


def _set_metadata(model: "ModelProto", agent: AgentFile, notes: list[str]) -> None:
    """Describe the agent, and drop torch's records of where each node came from, which hold the user's paths."""
    from onnx.helper import set_model_props

    graph = model.graph
    info = agent.info
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    metadata = {
        "version": VERSION,
        "game": Path(info.spec.name).name,
        "algo": info.algo["name"],
        "heads": {head.name: head.size for head in info.spec.discrete_heads},
        "axes": {head.name: [head.axis.low, head.axis.high] for head in info.spec.heads if head.axis},
        "seats": _describe_seats(info.spec),
        "tick_seconds": info.spec.tick_seconds,
        "frames_per_tick": info.spec.frames_per_tick,
        "latency_ms": info.spec.latency_or_default(info.latency_ms),
        "notes": notes,
    }
    set_model_props(model, {"rlctl": json.dumps(metadata)})
    model.producer_name, model.producer_version = "rlctl", __version__


def _describe_seats(spec: GameSpec) -> list[dict[str, Any]]:
    """Where the seats' spaces differ, `observation` and `action` say which inputs and outputs are a seat's own."""
    seats: list[dict[str, Any]] = []
    space = spec.observation_space or {}
    for seat, name in enumerate(spec.all_seat_names):
        entry = {"name": name, "team": spec.all_teams[spec.team_by_seat[seat]].name}
        if spec.roles:
            entry["role"] = spec.roles[spec.role_by_seat[seat]].name
        if spec.shows_seat and len(space["parts"]) > 2:
            entry["observation"] = f"observation.{part_index(space, seat)}"
        if parts := (spec.action_space or {}).get("part_by_seat"):
            entry["action"] = f"action.{parts[seat]}"
        seats.append(entry)
    return seats


def _describe_port(port: "ValueInfoProto") -> str:
    """For example, `float32 [batch, 4]`."""
    from onnx.helper import tensor_dtype_to_np_dtype

    tensor = port.type.tensor_type
    sizes = (size.dim_param or str(size.dim_value) for size in tensor.shape.dim)
    return f"{tensor_dtype_to_np_dtype(tensor.elem_type)} [{', '.join(sizes)}]"
