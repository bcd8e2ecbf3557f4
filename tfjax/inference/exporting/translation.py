"""Translates a traced JAX program, with its calls, loops and branches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax.extend.core import Literal

from tfjax.inference.exporting.graph import Graph, Untranslatable, Value, declared
from tfjax.inference.exporting.rules import RULES, Equation

# The primitives that only call a program, and the parameter that holds it.
CALLS = {"jit": "jaxpr", "remat2": "jaxpr", "custom_jvp_call": "call_jaxpr", "custom_vjp_call": "call_jaxpr"}


def translate(g: Graph, program: Any, inputs: Sequence[Value]) -> list[Value]:
    """Adds a jaxpr, closed or not, to the graph, and gives its results."""
    jaxpr, constants = getattr(program, "jaxpr", program), map(g.constant, getattr(program, "consts", ()))
    values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*constants, *inputs], strict=True))

    def read(variable: Any) -> Value:
        is_literal = isinstance(variable, Literal)
        return g.constant(np.asarray(variable.val, variable.aval.dtype)) if is_literal else values[variable]

    for equation in jaxpr.eqns:
        values.update(zip(equation.outvars, _results(g, equation, list(map(read, equation.invars))), strict=True))
    return list(map(read, jaxpr.outvars))


def _results(g: Graph, e: Equation, operands: list[Value]) -> list[Value]:
    name = e.primitive.name
    if name in CALLS:
        return translate(g, e.params[CALLS[name]], operands)
    if name in ("scan", "cond"):
        return (_scan if name == "scan" else _cond)(g, e, operands)
    if name == "platform_index":  # An exported model takes the path that is meant for any platform.
        return [g.constant(np.int32(len(e.params["platforms"]) - 1))]
    if name not in RULES:
        raise Untranslatable(f"JAX's {name}")
    if any(variable.aval.dtype.kind == "c" for variable in e.invars) and name not in ("real", "imag"):
        raise Untranslatable(f"{name} of complex numbers")
    result = RULES[name](g, e, *operands)
    return result if e.primitive.multiple_results else [result]


def _cond(g: Graph, e: Equation, operands: list[Value]) -> list[Value]:
    index, *operands = operands
    if e.params.get("branches_platforms"):
        return translate(g, e.params["branches"][-1], operands)
    if len(e.params["branches"]) != 2:
        raise Untranslatable("a switch")
    graphs = {}
    for name, branch in zip(("else_branch", "then_branch"), e.params["branches"], strict=True):
        with g.body([], [variable.aval.dtype for variable in e.outvars]) as body:
            body.results = translate(g, branch, operands)
        graphs[name] = body.graph
    return g.several(len(e.outvars), "If", g.cast(index, bool), **graphs)


def _scan(g: Graph, e: Equation, operands: list[Value]) -> list[Value]:
    if e.params["reverse"]:
        raise Untranslatable("a scan in reverse")
    # Versions of JAX count the kinds of operand differently. In all, only what is scanned has an axis more outside.
    program = e.params["jaxpr"]
    whole, carried = (
        sum(variable.aval.ndim == inner.ndim for variable, inner in zip(outer, avals, strict=True))
        for outer, avals in ((e.invars, program.in_avals), (e.outvars, program.out_avals))
    )
    shared, initial, scanned = operands[: whole - carried], operands[whole - carried : whole], operands[whole:]
    step, going, *carry = g.names(2 + carried)
    dtypes = [variable.aval.dtype for variable in e.outvars]
    inputs = [declared(step, np.int64, []), declared(going, bool, []), *map(declared, carry, dtypes)]
    with g.body(inputs, [bool, *dtypes]) as body:
        items = [g("Gather", x, step) for x in scanned]
        body.results = [going, *translate(g, program, [*shared, *carry, *items])]
    return g.several(len(dtypes), "Loop", g.size(e.params["length"]), True, *initial, body=body.graph)
