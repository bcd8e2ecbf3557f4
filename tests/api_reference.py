"""Writes docs/api.md from the docstrings of the public names.

launch/local.sh python -m tests.api_reference
"""

import dataclasses
import inspect
import re
import textwrap

import tfjax
from tests.helpers import ROOT

PAGE = ROOT / "docs/api.md"
SECTIONS = {
    "Pure functions and front ends": ("signal", "features"),
    "Augmentation and learnable front ends": ("augment", "models"),
    "Data": ("audio", "data"),
    "Recipes": ("recipes", "encoders", "training", "registry"),
    "Training and using a model": ("jobs", "inference", "evaluation", "runtime", "errors"),
}
# The methods of these serve tfjax's own loop.
ARGUMENTS_ONLY = ("Augmentation", "BandPowers", "Decoding", "Fusion", "Optimiser", "Run")
ARGUMENTS_ONLY += ("EtsiFrames", "GaborFrames", "MfccFrames", "Mpeg7Frames", "PursuitFrames")


def entries():
    """Each public name and method, with its object."""
    for name in sorted(tfjax.__all__, key=str.lower):
        yield name, (value := getattr(tfjax, name))
        if inspect.isclass(value) and name not in ARGUMENTS_ONLY and (name == "Recipe" or "Recipe" not in name):
            members = ["count", "map_clips"] if name == "Devices" else vars(value)
            for member in members:
                item = inspect.getattr_static(value, member)
                if member[0] != "_" and (inspect.isroutine(item) or isinstance(item, property)):
                    yield f"{name}.{member}", getattr(value, member)


def parameters(value):
    if value is tfjax.InputError or not callable(value):
        return None
    implicit = ("self", "parent", "name") if hasattr(value, "init_with_output") else ("self",)  # Flax adds two.
    found = [p for name, p in inspect.signature(value).parameters.items() if name not in implicit]
    fields = {f.name: f for f in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else {}

    def plain(p):
        nested = dataclasses.is_dataclass(p.default) or repr(p.default) == "<factory>"
        kind = type(fields[p.name].default_factory() if p.name in fields and nested else p.default)
        return p.replace(annotation=p.empty, default=_Text(f"{kind.__name__}(...)") if nested else p.default)

    return [plain(p) for p in found]


class _Text(str):
    __repr__ = str.__str__


def _entry(name, value):
    text = inspect.getdoc(value).partition("\n\n>>>")[0]
    text = re.sub(r"\n {8}", " ", text)
    text = (
        re.sub(r"^    (\w+): ", r"- `\1`: ", text, flags=re.M)
        .replace("Args:\n", "")
        .replace("Returns:\n    ", "Returns: ")
    )
    arguments = parameters(value)
    call = (
        ""
        if arguments is None
        else textwrap.fill(f"{name}{inspect.Signature(arguments)}", 110, subsequent_indent="    ")
    )
    return "\n\n".join(
        filter(None, [f"{'####' if '.' in name else '###'} `{name}`", textwrap.indent(call, "    "), text])
    )


def page():
    parts = ["# API reference", "Generated from the docstrings by `python -m tests.api_reference`."]
    listed = list(entries())
    for title, packages in SECTIONS.items():
        owned = [e for e in listed if getattr(tfjax, e[0].split(".")[0]).__module__.split(".")[1] in packages]
        parts += [f"## {title}", *(_entry(*entry) for entry in owned)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
