"""`whytree audit`: gives a logged decision's explanation, from the version that made it."""

import hashlib
import sys
from pathlib import Path

import msgspec

from whytree.errors import ModelFileError, NotFoundError, WhytreeError, quoted
from whytree.inference.model import Model
from whytree.render.printable import printable
from whytree.serving.call import request_id
from whytree.serving.decision_log.entries import Decision, Entry, ExplainRequest
from whytree.serving.decision_log.reading import LogReader
from whytree.store import model_file, repository
from whytree.store.writing import write_standard_output


def audit(log_folder: Path, wanted_id: str, models: Path) -> None:
    """Prints a line of JSON for each request that had the id, oldest first."""
    entries = _find_entries(log_folder, wanted_id)
    if len(entries) > 1:
        _notify(f"The id {quoted(wanted_id)} was used more than once: by {len(entries)} requests.")
    failures = 0
    for entry in entries:
        _notify(f"Answered at {entry.time} by version {entry.version} of {quoted(entry.model)}.")
        try:
            write_standard_output(_explain(entry, _open_model(entry, models)) + b"\n")
        except WhytreeError as error:
            answers = quoted(msgspec.to_builtins(entry.predictions))
            _notify(f"whytree: {error} The log says that it answered {answers}.")
            failures += 1
    if failures:
        sys.exit(1)


def _find_entries(log_folder: Path, wanted_id: str) -> list[Entry]:
    """Returns the entries with an id, which the service may have cut short."""
    logged_id = request_id(wanted_id.encode(errors="replace")).decode()
    reader = LogReader(log_folder)
    found = [
        each for each in reader.entries(logged_id) if logged_id in (each.id, each.inference_id)
    ]
    for notice in reader.notices():
        _notify(notice)
    if not found:
        raise NotFoundError(
            f"{log_folder} has no request with the id {quoted(wanted_id)}. "
            "Only answered requests are logged, under their X-Request-ID."
        )
    return sorted(found, key=lambda entry: entry.time)


def _open_model(entry: Entry, models: Path) -> Model:
    """Returns the very file that answered, or raises an error if it has changed or gone."""
    folder = repository.model_folder(models, entry.model)
    if not folder.is_dir():  # one model may be served by itself
        folder = models
    path = repository.versions(folder).get(entry.version) if folder.is_dir() else None
    if path is None:
        raise NotFoundError(
            f"Version {entry.version} of {quoted(entry.model)} is gone from {models}. "
            "Restore it, or name its model folder with --models."
        )
    content = model_file.read(path)
    if hashlib.sha256(content).hexdigest() != entry.sha256:
        raise ModelFileError(
            f"{path} has changed since then, so it cannot explain the decision. "
            f"Restore the file whose SHA-256 is {entry.sha256}."
        )
    return Model(content, models)


def _explain(entry: Entry, model: Model) -> bytes:
    """Returns the answer that `/explain` would give to the logged request."""
    options = msgspec.structs.asdict(entry.explain or ExplainRequest())
    explanations = list(model.explain(entry.instances, **options))
    if [Decision(each.prediction, each.rule) for each in explanations] != entry.predictions:
        raise WhytreeError("The model does not give the logged answers, so the line was altered.")
    answer = {"model": entry.model, "version": entry.version, "explanations": explanations}
    return msgspec.json.encode(answer)


def _notify(line: str) -> None:
    print(printable(line), file=sys.stderr)
