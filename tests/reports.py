"""Tables of each kind for reports, and a reader of a report's own tables."""

import html
import re

import numpy as np


def tables(report):
    """Each table's lines of text, by its title."""
    text = report.decode() if isinstance(report, bytes) else report
    found = {}
    for title, table in re.findall(r'<table [^>]*aria-label="(.*?)">(.*?)</table>', text, re.S):
        lines = re.findall(r"<tr.*?</tr>", table, re.S)
        cells = [re.findall(r"<t[hd] [^>]*>(.*?)</t[hd]>", line, re.S) for line in lines]
        found[html.unescape(title)] = [
            [html.unescape(re.sub("<.*?>", "", cell)) for cell in line] for line in cells
        ]
    return found


def records(kind, count=1200, seed=0):
    """Rows whose y is "rare", "number", "classes" (20 of them), "text" or "noise"."""
    random = np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        a, b, chance = random.integers(100, size=3).tolist()
        row = {"a": a, "b": b, "job": str(random.choice(["fixed", "temp", "own"]))}
        row["sex"] = str(random.choice(["f", "m"]))
        if kind == "rare":
            risk = 2 + 25 * (a > 75) + 10 * (row["job"] == "temp") + b / 20
            row["y"] = "bad" if chance < risk else "good"
        elif kind == "number":
            row["y"] = round(a / 3 + b * b / 700 + chance / 11, 2)
        elif kind == "classes":
            row["y"] = f"a rather long class name {(a // 5 + (chance < 20)) % 20}"
        elif kind == "text":
            words = [f"word{letter}" for letter in random.choice(list("abcdefghijklmnopqrst"), 7)]
            row = {"note": " ".join(words + ["prize"] * (a < 25) + ["free"] * (b < 15))}
            row["y"] = "spam" if a < 25 or (b < 15 and chance < 70) else "ham"
        else:
            row["y"] = "good" if chance < 50 else "bad"
        rows.append(row)
    return rows
