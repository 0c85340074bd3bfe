"""The options that say which gate a command is about, and where it listens."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gate.config.folders import default_models, default_state


def _folder(name: str, variable: str, holds: str) -> Any:
    # Whoever opens the folder explains a refusal better than Typer's own check would.
    return typer.Option(name, envvar=variable, metavar="DIR", readable=False, help=holds)


State = Annotated[Path, _folder("--state", "GATE_STATE", "The database, key and gate.toml.")]
Models = Annotated[Path, _folder("--models", "GATE_MODELS", "The compiled model pack.")]
Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="N", help="In place of gate.toml's; 0 is any."),
]

STATE = default_state()
MODELS = default_models()
