"""The command line.

Each command imports what it needs when it runs, so that none waits for another's libraries.
"""

import gc
import io
import os
import re
import sys
from importlib.metadata import version as installed_version
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators

from whytree.errors import WhytreeError, quoted
from whytree.signals import unwinding_on_signals
from whytree.store import foreign, repository
from whytree.store.writing import STANDARD_OUTPUT, write_standard_output, writing

app = App(
    name="whytree",
    help="Train a readable tree or import an ensemble, and serve its predictions and reasons.",
    version=lambda: installed_version("whytree"),
    default_parameter=Parameter(negative=()),
)

_PIECES_AT_ONCE = 1_000  # a forest's rules can be larger than memory

# These are imported only when they are named, so `whytree --help` cannot read their docstrings.
_TRAINING_COMMANDS = {
    "train": "Train a tree on a table, and add it to the model folder as a new version.",
    "study": (
        "Compare questions, sizes and learners on a table, in the terminal and as an HTML page."
    ),
    "predict": "Score a table of any length.",
    "evaluate": (
        "Judge a version on a new table: scores, drift, results by group and changed decisions."
    ),
}
for _name, _summary in _TRAINING_COMMANDS.items():
    app.command(f"whytree_training.commands.cli:{_name}", name=_name, help=_summary)
app.command(
    "whytree_training.commands.cli:import_model",  # "import" cannot name a function
    name="import",
    help="Add a LightGBM, XGBoost, CatBoost or scikit-learn model to the model folder.",
)

# The options of `serve` that are too long for its signature.
_ModelsFolder = Annotated[
    Path | None,
    Parameter(name="DIR", env_var=["WHYTREE_MODELS", "WHYTREE_DIR"]),
]
_Port = Annotated[
    int,
    Parameter(env_var=["WHYTREE_PORT", "PORT"], validator=validators.Number(gte=0, lt=2**16)),
]
_GrpcPort = Annotated[
    int | None,
    Parameter(env_var="WHYTREE_GRPC_PORT", validator=validators.Number(gt=0, lt=2**16)),
]
_Workers = Annotated[int, Parameter(env_var="WHYTREE_WORKERS", validator=validators.Number(gte=1))]
_Drain = Annotated[int, Parameter(env_var="WHYTREE_DRAIN", validator=validators.Number(gte=0))]


@app.command
def serve(
    folder: _ModelsFolder = None,
    /,
    *,
    host: Annotated[str, Parameter(env_var="WHYTREE_HOST")] = "127.0.0.1",
    port: _Port = 8080,
    workers: _Workers = 1,
    no_auth: Annotated[bool, Parameter(env_var="WHYTREE_NO_AUTH")] = False,
    allowed_hosts: Annotated[str, Parameter(env_var="WHYTREE_ALLOWED_HOSTS")] = "",
    cors_origins: Annotated[str, Parameter(env_var="WHYTREE_CORS_ORIGINS")] = "",
    drain: _Drain = 1,
    grpc_port: _GrpcPort = None,
    root_path: Annotated[str, Parameter(env_var="WHYTREE_ROOT_PATH")] = "",
    log_decisions: Annotated[str, Parameter(env_var="WHYTREE_LOG_DECISIONS")] = "",
) -> None:
    """Serve every model in a folder over HTTP. WHYTREE_API_KEY sets a key.

    Parameters
    ----------
    folder
        The model folder: ./models, or the demo if there is none.
    host
        The address to listen on.
    port
        The port to listen on.
    workers
        Processes to run; one for each core.
    no_auth
        Allow listening beyond loopback without a key.
    allowed_hosts
        Host names that requests may use, beside local ones, separated by commas.
    cors_origins
        Web origins that may call the API, separated by commas.
    drain
        Seconds to go on taking requests after SIGTERM, while a load balancer catches up.
    grpc_port
        Also serve the Open Inference Protocol over gRPC, on this port.
    root_path
        The path prefix that a proxy serves this under, such as /risk.
    log_decisions
        A folder to record every answered request in. It will hold personal data.
    """
    gc.disable()  # collecting during imports frees nothing; the worker turns it back on
    from whytree import server
    from whytree.explain.language import Languages
    from whytree.serving.settings import Settings

    folder = folder or _default_folder()
    if not folder.is_dir():
        advice = foreign.notices(folder) or ["Name the folder that holds the models."]
        raise WhytreeError(f"{folder} is not a folder. {advice[0]}")
    Languages(folder)  # a bad catalogue is one message here, instead of a crash in each worker
    settings = Settings(
        models=str(folder),
        api_key=_api_key(),
        allowed_hosts=_split_at_commas(allowed_hosts),
        cors_origins=_split_at_commas(cors_origins),
        workers=workers,
        root_path=_checked_root_path(root_path),
        log_decisions=log_decisions,
    )
    server.serve(settings, host, port, no_auth, drain, grpc_port)


@app.command
def audit(
    log_dir: Path,
    request_id: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    models: Path = Path("models"),
) -> None:
    """Print a logged request's explanations, from the version that answered it.

    Parameters
    ----------
    log_dir
        The folder that was given to serve --log-decisions.
    request_id
        The answer's X-Request-ID.
    models
        The model folder.
    """
    from whytree.audit import audit

    audit(log_dir, request_id, models)


@app.command
def promote(name: str, version: int, /, *, models: Path = Path("models")) -> None:
    """Make a version of a model the one that answers. An earlier version rolls back.

    Parameters
    ----------
    name
        The model's name.
    version
        The version's number.
    models
        The model folder.
    """
    from whytree.inference.model import Model

    folder = repository.model_folder(models, name)
    Model.open(repository.version_file(folder, version))  # a damaged file must not go live
    with unwinding_on_signals():
        repository.promote(folder, version)
    print(f"Version {version} of {name} is live.")


@app.command
def rules(
    model: Path,
    /,
    *,
    format: Literal["text", "tree", "json", "sql", "dot", "svg"] = "text",
    dialect: str | None = None,
    tree: int | None = None,
) -> None:
    """Print a model's rules.

    Parameters
    ----------
    model
        A model.onnx, a version's folder, or a model's folder.
    format
        How to write them.
    dialect
        The database that --format sql is for; standard SQL unless given.
    tree
        One tree of a forest or a boosted model, counted from 0; all of them unless given.
    """
    from whytree.inference.model import Model

    pieces = Model.open(repository.locate(model)).predictor.rules(format, dialect, tree)
    while batch := list(islice(pieces, _PIECES_AT_ONCE)):
        write_standard_output("".join(batch).encode())


def main() -> None:
    """Runs the command line, and reports an expected failure as one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As standard error does. Data such as rules and CSV is written as bytes, and stays exact.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app()
        finally:
            _flush_standard_output()
    except WhytreeError as error:
        sys.exit(f"whytree: {error}")
    except BrokenPipeError:  # as under `| head`
        pass
    except OSError as error:
        if error.filename:
            sys.exit(f"whytree: {error.filename}: {error.strerror}.")
        sys.exit(f"whytree: {error}")


def _flush_standard_output() -> None:
    """Flushes standard output while a failure can still be reported in one message."""
    if sys.stdout is None:  # it was closed at the start
        return
    with writing(STANDARD_OUTPUT):
        try:
            sys.stdout.flush()
        except OSError as error:
            # Or Python would try again as it exits, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # which must not hide the command's status
                raise


def _api_key() -> str:
    """Returns the API key from the environment, or "" for none."""
    key = os.environ.get("WHYTREE_API_KEY")
    if key is None:
        return ""
    if not key.strip():  # most often a secret that failed to arrive
        raise WhytreeError("WHYTREE_API_KEY is set but empty. Unset it, or give it a value.")
    return key.strip()


def _checked_root_path(text: str) -> str:
    """Returns a path prefix with a slash at its start and none at its end, or "" for none."""
    segments = [segment for segment in text.split("/") if segment]
    if re.search(r"[:?#%;\\\s]", text) or {".", ".."} & set(segments):
        raise WhytreeError(f"--root-path must be a plain path such as /risk, got {quoted(text)}.")
    return "".join(f"/{segment}" for segment in segments)


def _split_at_commas(text: str) -> list[str]:
    """Returns the items of a list that is separated by commas or spaces."""
    return text.replace(",", " ").split()


def _default_folder() -> Path:
    """Returns ./models if it exists, and otherwise the folder of the demo model."""
    if Path("models").is_dir():
        return Path("models")
    print("There is no models folder here, so this serves the demo model, credit.", file=sys.stderr)
    print("Start it again once you have trained or imported your own.", file=sys.stderr)
    packaged = Path(__file__).parent / "demo"
    if packaged.is_dir():
        return packaged
    return Path(__file__).parents[2] / "models"  # an editable install
