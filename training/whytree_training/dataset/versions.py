"""Tells version numbers, which are categories, from the decimals and dates that they resemble."""

import re

from whytree.model.values import read_any_number
from whytree_training.dataset.date_orders import LEAST_SPREAD_OF_DAYS, could_be_date

_VERSION = re.compile(r"\s*\d{1,3}(?:\.\d{1,5})*\s*")
_PADDED_DATE = re.compile(r"\s*\d\d\.\d\d\.\d\d\s*")
HIGHEST_SHORT_MINOR = 40


def are_versions(cells: list[str]) -> bool:
    """Returns whether some filled cells are versions such as 1.2.10, or 3.9 beside 3.10."""
    versions = [cell.strip() for cell in cells if _VERSION.fullmatch(cell)]
    if len(versions) <= len(cells) / 2:  # the rest may be 2.0-beta, or "varies"
        return False
    long = [cell for cell in versions if cell.count(".") > 1 and read_any_number(cell) is None]
    if long:
        return len(long) > len(cells) / 10 and not _could_be_dates(long)
    minors = [cell.split(".")[1] for cell in versions if cell.count(".") == 1]
    return len(versions) == len(cells) and _count_past_nine(minors)


def _could_be_dates(cells: list[str]) -> bool:
    """Returns whether cells of three parts are nearly all dates, and are written as dates are."""
    dates = list(filter(could_be_date, cells))
    if len(dates) < 0.9 * len(cells):
        return False
    parts = [cell.strip().split(".") for cell in dates]
    has_full_years = all(len(last) == 4 for *_, last in parts)
    has_leading_zero = any(part.startswith("0") for date in parts for part in date)
    is_padded = has_leading_zero and all(map(_PADDED_DATE.fullmatch, dates))
    firsts = [int(first) for first, *_ in parts]
    seconds = [int(second) for _, second, _ in parts]
    has_days = any(max(each) - min(each) >= LEAST_SPREAD_OF_DAYS for each in (firsts, seconds))
    return has_full_years or is_padded or has_days


def _count_past_nine(minors: list[str]) -> bool:
    """Returns whether the digits after the point count 8, 9, 10, 11, as no decimals do."""
    two_digits = [minor for minor in minors if len(minor) > 1]
    if not two_digits or len(two_digits) == len(minors):
        return False
    if any(minor.startswith("0") or int(minor) > HIGHEST_SHORT_MINOR for minor in two_digits):
        return False
    return "10" in two_digits  # among decimals of varying length, this would be written .1
