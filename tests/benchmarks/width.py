"""Every feature through every interface, on tables of awkward shapes.

python -m tests.benchmarks.width [SCALE] [SHAPE]...

SCALE 1 trains on 10,000 rows and sends 1,000
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from tests.benchmarks.load import compact, print_row
from tests.support import serving, whytree

SHAPES = {
    "plain": [],
    "500 columns": [],
    "50 classes": [],
    "10,000 categories": ["--categorical", "c"],
    "deep": ["--algorithm", "cart", "--prune", "none"],
    "multiway": ["--algorithm", "id3"],
    "text": [],
    "mostly missing": [],
    "coerced": [],
    "dates": [],
}


def table(shape, rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 500 if shape == "500 columns" else 10))
    codes = random.integers(10_000 if shape == "10,000 categories" else 40, size=rows)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(codes) + random.normal(0, 0.5, rows)
    if shape == "mostly missing":
        x[random.random(x.shape) < 0.8] = np.nan
    frame = (
        pl.DataFrame((x * 900).round(2), nan_to_null=True)
        .fill_nan(None)
        .with_columns(c="v" + pl.Series(codes).cast(str))
    )
    if shape == "text":
        words = random.zipf(1.3, (rows, 20)) % 20_000
        signal += 2 * (words % 37 == 9).any(axis=1)
        frame = frame.with_columns(
            t=pl.Series(
                [" ".join(f"w{chr(97 + w % 26)}{w}" for w in row) for row in words.tolist()]
            )
        )
    if shape == "dates":
        frame = frame.with_columns(
            pl.from_epoch((pl.col("column_0") * 9000 + 1.7e9).cast(int)).cast(str)
        )
    classes = np.digitize(
        signal, np.quantile(signal, np.linspace(0, 1, 51 if shape == "50 classes" else 3)[1:-1])
    )
    frame = frame.with_columns(y="k" + pl.Series(classes).cast(str))
    if shape == "coerced":
        spelt = pl.col(float).map_elements("{:,}".format, str)
        frame = frame.with_columns(
            spelt, " " + pl.col("c").str.to_uppercase() if rows % 10 else pl.col("c")
        )
    return frame


def seconds(*command, cwd):
    started = time.perf_counter()
    result = whytree(*command, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return time.perf_counter() - started


def milliseconds(server, path, body=None):
    times = []
    while len(times) < 2 or (sum(times) < 300 and len(times) < 20):
        started = time.perf_counter()
        server.request("POST" if body else "GET", path, content=body).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    return float(np.median(times[1:]))


def main(scale="1", *shapes):
    sent, formats = 1000 * int(scale), ["text", "tree", "json", "sql", "dot", "svg"]
    print_row(
        "Shape",
        "Leaves",
        "train s",
        "predict s",
        "--explain s",
        "1 row",
        "predict",
        "explain",
        "V2 JSON",
        "changes",
        "page",
        "slowest format",
    )
    for shape in shapes or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            table(shape, 10 * sent).write_csv(Path(folder, "t.csv"))
            commands = [
                seconds("train", "t.csv", "--target", "y", *SHAPES[shape], cwd=folder),
                *(
                    seconds("predict", "models/t", "t.csv", "--output", "o.csv", *more, cwd=folder)
                    for more in ([], ["--explain"])
                ),
            ]
            frame = table(shape, sent + 1)[: sent // 5 if shape == "500 columns" else sent].drop(
                "y"
            )
            one, hundred, many = (
                compact({"instances": part.to_dicts()}) for part in (frame[:1], frame[:100], frame)
            )
            inputs = [
                {
                    "name": s.name,
                    "shape": [len(s)],
                    "datatype": "FP64" if s.dtype.is_float() else "BYTES",
                    "data": s.to_list(),
                }
                for s in frame
            ]
            with serving(Path(folder, "models")) as server:
                calls = [
                    milliseconds(server, "/models/t/predict", one),
                    milliseconds(server, "/models/t/predict", many),
                    milliseconds(server, "/models/t/explain", many),
                    milliseconds(server, "/v2/models/t/infer", compact({"inputs": inputs})),
                    milliseconds(
                        server,
                        "/models/t/explain?towards=k1&vary=column_0&vary=column_1&vary=c",
                        hundred,
                    )
                    / 100,
                    milliseconds(server, "/"),
                ]
                usable = [name for name in formats if (shape, name) != ("text", "sql")]
                slowest = max(
                    (milliseconds(server, f"/models/t/rules?format={name}"), name)
                    for name in usable
                )
                leaves = server.get("/models/t").json()["leaves"]
            print_row(shape, f"{leaves:,}", *commands, *calls, "{:,.0f} ({})".format(*slowest))


if __name__ == "__main__":
    main(*sys.argv[1:])
