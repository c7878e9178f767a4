"""What is installed only on request."""

from importlib.util import find_spec

from casekit.errors import InputError

_MODULES = {"models": ("torch", "transformers", "sentence_transformers"), "pdf": ("vl_convert",), "ray": ("ray",)}


def missing_extra(extra: str, needed_by: str) -> str | None:
    """What to tell the user, if that extra is not installed."""
    if all(find_spec(module) for module in _MODULES[extra]):
        return None
    return f'{needed_by} needs the extra `{extra}`. In the clone, run: pip install ".[{extra}]"'


def require_extra(extra: str, needed_by: str) -> None:
    if problem := missing_extra(extra, needed_by):
        raise InputError(problem)
