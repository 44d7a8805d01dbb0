"""Reads the models of LightGBM, XGBoost and CatBoost, without importing those libraries."""

from whytree_training.importers.boosters.live import read_booster

__all__ = ["read_booster"]
