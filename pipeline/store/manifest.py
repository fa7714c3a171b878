"""`run.json`: what a run folder holds, and whether its run finished."""

import json
from pathlib import Path
from typing import Any

from pipeline.common.errors import CasewiseError
from pipeline.store.schemas import FORMAT_VERSION

NAME = "run.json"
OUTPUTS = Path("outputs")

Manifest = dict[str, Any]


def read(folder: Path, name: str = NAME) -> Manifest | None:
    """Read a folder's `run.json`, or return None if it holds no run of ours."""
    try:
        content = json.loads((folder / name).read_bytes()) if (folder / name).is_file() else None
    except (OSError, ValueError):
        return None
    if not isinstance(content, dict) or content.get("product") != "casewise":
        return None
    return content if isinstance(content.get("format_version"), int) else None


def require(folder: Path) -> Manifest:
    if (manifest := read(folder)) is None:
        raise CasewiseError(f"{folder} is not a run folder: it has no {NAME} from casewise")
    check_version(folder, manifest)
    return manifest


def check_version(folder: Path, manifest: Manifest) -> None:
    if manifest["format_version"] > FORMAT_VERSION:
        raise CasewiseError(
            f"{folder} has format version {manifest['format_version']}, and this casewise reads "
            f"up to {FORMAT_VERSION}; upgrade casewise"
        )


def encoded(manifest: Manifest) -> bytes:
    """Write JSON with a line for each key, and each item of a long one. `indent` is far slower."""

    def value(item: object) -> str:
        if isinstance(item, list) and item and isinstance(item[0], dict):
            return "[\n    " + ",\n    ".join(map(json.dumps, item)) + "\n  ]"
        return json.dumps(item)

    lines = [f"  {json.dumps(key)}: {value(item)}" for key, item in manifest.items()]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def recent_runs() -> list[tuple[Path, Manifest]]:
    """Return the runs in `outputs/`, the latest first."""
    folders = list(OUTPUTS.iterdir()) if OUTPUTS.is_dir() else []
    runs = [(folder, manifest) for folder in folders if (manifest := read(folder))]
    return sorted(runs, key=lambda run: run[1].get("started", ""), reverse=True)


def holds_results(folder: Path) -> bool:
    """Say whether a folder holds a run's results, and not a generated test set."""
    manifest = read(folder)
    return manifest is not None and manifest.get("command") != "generate"
