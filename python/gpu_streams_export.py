"""Compiles a PyTorch model into a .pt2 package that tells gpu-streams exactly what it takes.

A package from PyTorch's own functions leaves open how its free axes are tied, how its inputs lie in memory, which of
them it changes, and which indices it may be given. This one records all of that in its metadata.
"""

import json
import os
from collections.abc import Iterator
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import OutputKind, OutputSpec, TensorArgument
from torch.fx import Node
from torch.utils import _pytree as pytree

aten = torch.ops.aten
Bounds = tuple[int, int]

# Operators whose result holds all the values of their first argument, and those whose result holds some of them.
_KEEP_ALL = {aten.view, aten.reshape, aten._unsafe_view, aten.squeeze, aten.unsqueeze, aten.permute, aten.transpose}
_KEEP_ALL |= {aten.t, aten.expand, aten.clone, aten.alias, aten.detach, aten._to_copy, aten.lift_fresh_copy}
_KEEP_SOME = {aten.slice, aten.select, aten.gather, aten.index_select}
# Operators that take a table, an axis and indices, in that order.
_ALONG_AXIS = {aten.gather, aten.index_select, aten.index_add, aten.index_copy, aten.scatter, aten.scatter_add}


def export(
    model: torch.nn.Module,
    path: str | os.PathLike[str],
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
    *,
    dynamic_shapes: Any = None,
    inductor_configs: dict[str, Any] | None = None,
) -> None:
    """Writes the package. The examples and `dynamic_shapes` are those of `torch.export.export`."""
    args, kwargs = pytree.tree_map_only(torch.Tensor, _row_major, (args, kwargs or {}))
    with torch.no_grad():
        program = torch.export.export(model, args, kwargs, dynamic_shapes=dynamic_shapes).run_decompositions({})
        changed = set(program.graph_signature.user_inputs_to_mutate.values())
        inputs = {
            node: {
                "axes": [_tie(size) for size in node.meta["val"].shape],
                "isChanged": node.name in changed,
                "indices": None,
            }
            for node in program.graph.find_nodes(op="placeholder")
            if node.name in program.graph_signature.user_inputs and isinstance(node.meta["val"], torch.Tensor)
        }
        computed = _guard_indices(program, inputs)
        record = {"version": 1, "inputs": list(inputs.values()), "computedIndices": computed}
        configs = dict(inductor_configs or {})
        metadata = configs.get("aot_inductor.metadata", {})
        configs["aot_inductor.metadata"] = metadata | {"GPU_STREAMS_SIGNATURE": json.dumps(record)}
        program.example_inputs = args, kwargs
        torch._inductor.aoti_compile_and_package(program, package_path=os.fspath(path), inductor_configs=configs)


def _row_major(tensor: torch.Tensor) -> torch.Tensor:
    """Always a copy, since one tensor that is given twice would be compiled as one input."""
    return tensor.detach().clone(memory_format=torch.contiguous_format)


def _tie(size: int | torch.SymInt) -> dict[str, Any] | None:
    if isinstance(size, int) or not size.node.expr.free_symbols:
        return None
    symbol, *others = size.node.expr.free_symbols
    line = size.node.expr.as_poly(symbol)
    if others or line is None or line.degree() != 1:
        raise ValueError(f"An axis has the size {size}. Give it a Dim, or a multiple of one plus a constant")
    scale, offset = line.all_coeffs()
    return {"symbol": str(symbol), "scale": int(scale), "offset": int(offset)}


def _operator(node: Node) -> Any:
    return getattr(node.target, "overloadpacket", None)


def _is_integer(node: Any) -> bool:
    value = node.meta.get("val") if isinstance(node, Node) else None
    return isinstance(value, torch.Tensor) and not value.is_floating_point() and value.dtype != torch.bool


def _lookups(node: Node) -> Iterator[tuple[Node, Bounds]]:
    """The indices that a node looks up in tables of a fixed size."""
    operator, found = _operator(node), []
    if operator in (aten.embedding, aten.embedding_bag):
        found = [(node.args[1], 0, False)]
    elif operator in _ALONG_AXIS:
        found = [(node.args[2], node.args[1], False)]
    elif operator in (aten.index, aten.index_put) and all(i is None or _is_integer(i) for i in node.args[1]):
        found = [(indices, axis, True) for axis, indices in enumerate(node.args[1]) if indices is not None]
    for indices, axis, counts_back in found:
        shape = node.args[0].meta["val"].shape
        if shape and isinstance(size := shape[axis], int) and size > 0:
            yield indices, (-size if counts_back else 0, size - 1)


def _origin(node: Node, through: set[Any]) -> Node:
    while _operator(node) in through and _is_integer(node.args[0]):
        node = node.args[0]
    return node


def _bounds(program: ExportedProgram, indices: Node) -> Bounds | None:
    """The least and greatest value, for constants and positions."""
    node, signature = _origin(indices, _KEEP_ALL | _KEEP_SOME), program.graph_signature
    name = {**signature.inputs_to_buffers, **signature.inputs_to_lifted_tensor_constants}.get(node.name)
    if name and name not in signature.buffers_to_mutate.values():
        values = {**program.state_dict, **program.constants}[name]
        return (int(values.min()), int(values.max())) if values.numel() else None
    if node.target is aten.arange.default:
        end = node.args[0].meta["val"] if isinstance(node.args[0], Node) else node.args[0]
        most = end.node.shape_env.bound_sympy(end.node.expr).upper if isinstance(end, torch.SymInt) else end
        return (0, int(most) - 1) if most < 2**62 else None
    if node.target is aten.add.Tensor and isinstance(shift := node.args[1], int) and not node.kwargs:
        bounds = _bounds(program, node.args[0])
        return bounds and (bounds[0] + shift, bounds[1] + shift)
    return (0, 0) if _operator(node) in (aten.zeros, aten.zeros_like) else None


def _guard_indices(program: ExportedProgram, inputs: dict[Node, dict[str, Any]]) -> list[dict[str, Any]]:
    """Notes the range of each input that is an index. Other indices are clamped, and returned so that they can be checked."""
    graph, exposed, computed = program.graph, [], []
    for node in list(graph.nodes):
        for indices, (least, most) in _lookups(node):
            if (entry := inputs.get(_origin(indices, _KEEP_ALL))) and _is_integer(_origin(indices, _KEEP_ALL)):
                known = entry["indices"] or {"min": least, "max": most}
                entry["indices"] = {"min": max(least, known["min"]), "max": min(most, known["max"])}
            elif not ((bounds := _bounds(program, indices)) and least <= bounds[0] and bounds[1] <= most):
                with graph.inserting_before(node):
                    clamped = graph.call_function(aten.clamp.default, (indices, least, most))
                    wide = graph.call_function(aten._to_copy.default, (indices,), {"dtype": torch.int64})
                clamped.meta["val"], wide.meta["val"] = indices.meta["val"], indices.meta["val"].long()
                node.replace_input_with(indices, clamped)
                exposed.append(wide)
                computed.append({"what": f"the operator {node.name}", "min": least, "max": most})
    if exposed:
        _append_outputs(program, exposed)
    return computed


def _append_outputs(program: ExportedProgram, nodes: list[Node]) -> None:
    """Makes the model return a pair: what it returned before, and a tuple of these."""
    output, call = program.graph.output_node(), program.module_call_graph[0].signature
    output.args = ((*output.args[0], *nodes),)
    program.graph_signature.output_specs += [
        OutputSpec(OutputKind.USER_OUTPUT, TensorArgument(n.name), None) for n in nodes
    ]
    call.out_spec = pytree.TreeSpec(tuple, None, [call.out_spec, pytree.tree_structure((0,) * len(nodes))])
    program.graph_module.recompile()
