"""Does what importing a single tree and importing an ensemble have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_matrix
from sklearn.preprocessing import FunctionTransformer

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree.model.columns import Column, Floats
from whytree.model.description import Provenance, Target
from whytree.model.tree_builder import NodeArrays
from whytree_training.dataset.cells import Cells
from whytree_training.dataset.config import Config, configure_target, read_config
from whytree_training.dataset.side_columns import read_protected
from whytree_training.dataset.target import with_positive
from whytree_training.files.frames import table_from_frame
from whytree_training.importers import settings
from whytree_training.importers.boosters import xgboost
from whytree_training.importers.sample_columns import (
    check_blank_categories,
    check_categories,
    input_rows,
    target_values,
)
from whytree_training.importers.scikit_learn.boundaries import BoundaryRows, boundary_rows
from whytree_training.importers.scikit_learn.columns import UsedColumn, describe_used_columns
from whytree_training.importers.scikit_learn.parts import CutOff, Parts
from whytree_training.importers.scikit_learn.probe import FeatureProbe
from whytree_training.importers.scikit_learn.sample import ABSENT, Sample, is_blank
from whytree_training.importers.scikit_learn.splits import RestatedTree, restate_trees
from whytree_training.importers.scikit_learn.steps import ColumnTracer, Origin
from whytree_training.importers.source_ensemble import SourceEnsemble, unreal_rates_notice
from whytree_training.importers.targets import describe_target
from whytree_training.learners.objective import Objective
from whytree_training.options import Options
from whytree_training.publish.facts import SampleFacts, with_sample_facts
from whytree_training.publish.provenance import given_options, provenance
from whytree_training.wording import counted


@dataclass(frozen=True)
class Prepared:
    """A fitted model's columns, target and way of deciding, as its sample and options give them."""

    probe: FeatureProbe
    origins: list[Origin]  # by feature
    used_columns: list[UsedColumn]
    columns: tuple[Column, ...]  # the same, with the config applied
    target: Target
    y: Floats | None
    objective: Objective
    config: Config
    provenance: Provenance
    notices: list[str]
    protected: dict[str, FactorizedCells]  # each row's group, by column

    @property
    def cells(self) -> list[Cells]:
        """The sample's cells for each column."""
        return [used.cells for used in self.used_columns]

    def restate(self, trees: Sequence[NodeArrays]) -> Iterator[RestatedTree]:
        """Yields the model's trees with their splits on `columns`."""
        return restate_trees(trees, self.probe, self.origins, self.used_columns)

    def boundary_rows(self, features: np.ndarray, thresholds: Floats) -> BoundaryRows:
        """Returns rows on and beside the thresholds of these restated splits."""
        sample = self.probe.sample
        return boundary_rows(features, thresholds, sample, self.used_columns, self.columns)

    def facts(self, file: bytes, model: Model) -> SampleFacts:
        """Returns the checked model with what the sample tells of it."""
        costs = self.objective.costs
        return with_sample_facts(file, model, self.cells, self.y, costs, self.protected)


def prepare(
    parts: Parts,
    source: SourceEnsemble,
    whole: Sample,
    options: Options,
    class_counts: Sequence[int] = (),
) -> Prepared:
    """Reads the sample as the model does.

    Of the options, `target`, `positive`, `threshold` and `config` apply. `class_counts` are the
    training rows of each class, where the model knows them.
    """
    config = read_config(options.config)
    settings.check_column_names(config, whole.names)
    rows = input_rows(whole, *_fitted_inputs(parts, source), options.target)
    sample = Sample(rows, keeps_float32=bool(parts.steps))
    if not parts.steps:
        check_categories(sample, source.categories)
    probe = _probe(parts, source, sample, whole.was_sparse)
    tracer = ColumnTracer(sample.names)
    origins = tracer.trace(parts.steps, source.categories)
    if len(origins) != source.feature_count:
        raise WhytreeError(
            f"The model takes {counted(source.feature_count, 'feature')}, but the steps before it "
            f"make {len(origins):,}. Fit the pipeline as a whole."
        )
    check_blank_categories(source, [sample.names[origin.position] for origin in origins])
    used_columns = describe_used_columns(sample, origins, tracer)
    columns = [settings.configured_column(used.column, used.cells, config) for used in used_columns]

    is_input = any(column.name == options.target for column in columns)
    column = None if is_input else target_values(whole, options.target)
    target, y, notices = describe_target(options.target, source.classes, source.class_count, column)
    target = with_positive(target, _known_classes(class_counts, y), options.positive)
    threshold = options.threshold
    if parts.cut_off and threshold is None and not (config.costs or config.class_weights):
        target = _with_own_cut_off(target, parts.cut_off, options)
        threshold = parts.cut_off.threshold
    target = configure_target(target, config.target)

    notices += source.warnings
    if source.class_count:
        notices += [unreal_rates_notice(sampler) for sampler in parts.samplers]
    return Prepared(
        protected=_protected_groups(whole, config, options),
        probe=probe,
        origins=origins,
        used_columns=used_columns,
        columns=tuple(columns),
        target=target,
        y=y,
        objective=settings.decision_rule(target, config, threshold),
        config=config,
        provenance=provenance(whole.path, len(sample.columns[0]), given_options(options)),
        notices=notices,
    )


def _probe(parts: Parts, source: SourceEnsemble, sample: Sample, was_sparse: bool) -> FeatureProbe:
    """Returns the probe of the model's steps. To XGBoost, it matters which rows are sparse."""
    reads_absent_as_blank = source.library == xgboost.LIBRARY
    steps = parts.steps
    if reads_absent_as_blank and was_sparse:
        steps = [("sparse", FunctionTransformer(csr_matrix)), *steps]
    return FeatureProbe(sample, steps, source.categories, reads_absent_as_blank)


def _fitted_inputs(parts: Parts, source: SourceEnsemble) -> tuple[Any, int | None]:
    """Returns the names and the number of the columns that were fitted on, where each is known."""
    if not parts.steps:
        return source.feature_names, source.feature_count
    _, first = parts.steps[0]
    return getattr(first, "feature_names_in_", None), getattr(first, "n_features_in_", None)


def _known_classes(class_counts: Sequence[int], y: Floats | None) -> Floats:
    """Returns the rows' classes, to tell the rarer by. With no rows, the second class is taken."""
    if class_counts or y is None:
        return np.repeat(np.arange(len(class_counts), dtype=float), np.array(class_counts, int))
    return y[~np.isnan(y)]


def _with_own_cut_off(target: Target, cut_off: CutOff, options: Options) -> Target:
    """Returns the target with the class that the model's own cut-off speaks of as positive."""
    if options.positive is not None and target.positive != cut_off.positive:
        raise WhytreeError(
            f"The model's own cut-off speaks of the class {target.keys[cut_off.positive]}. "
            "Leave out `positive`, or give a `threshold` with it."
        )
    return replace(target, positive=cut_off.positive)


def _protected_groups(
    sample: Sample, config: Config, options: Options
) -> dict[str, FactorizedCells]:
    """Returns each row's group, for each protected column that the sample has."""
    groups = {}
    for name in settings.protected_columns(config):
        if name in sample.names:
            values = sample.columns[sample.names.index(name)].tolist()
            cells = [None if value is ABSENT or is_blank(value) else value for value in values]
            table = table_from_frame([{"group": cell} for cell in cells])
            groups[name] = read_protected(table, "group", ".", options, categorical=False)
    return groups
