"""Converts an ensemble of any library, alone or at the end of a pipeline, to a model file."""

from msgspec.structs import replace

from whytree.encoding.cells import ColumnCells
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.model.tree_builder import build_trees
from whytree_training.importers import settings
from whytree_training.importers.original import expected_values
from whytree_training.importers.prepared import Prepared, prepare
from whytree_training.importers.scikit_learn.boundaries import BOUNDARY_ROWS
from whytree_training.importers.scikit_learn.parts import Parts
from whytree_training.importers.scikit_learn.sample import Sample
from whytree_training.importers.source_ensemble import SourceEnsemble
from whytree_training.importers.targets import check_class_order
from whytree_training.options import Options
from whytree_training.publish.ensembles import (
    ExpectedValues,
    category_counts,
    checked_ensemble_file,
    threshold_or_costs,
)
from whytree_training.publish.facts import SampleFacts


def convert_ensemble(
    parts: Parts, source: SourceEnsemble, sample: Sample, name: str, options: Options
) -> tuple[SampleFacts, list[str]]:
    """Returns the checked model that `source` was read from, and notices for its owner."""
    prepared = prepare(parts, source, sample, options)
    description = _describe(prepared, source, name)
    file, model = checked_ensemble_file(description, _checks(parts, source, prepared, description))
    facts = prepared.facts(file, model)
    if source.classes is None:
        check_class_order(prepared.target, facts.answers)
    return facts, prepared.notices


def _describe(prepared: Prepared, source: SourceEnsemble, name: str) -> EnsembleDescription:
    """Returns the model on the sample's own columns."""
    restated = prepared.restate(source.trees)
    trees = build_trees((tree.nodes for tree in restated), category_counts(prepared.columns))
    threshold, costs = threshold_or_costs(prepared.objective)
    return EnsembleDescription(
        name=name,
        target=replace(prepared.target, threshold=threshold),
        columns=prepared.columns,
        ensemble=Ensemble(trees, source.link, source.base, source.divisor),
        rows=len(prepared.probe.sample.columns[0]),
        costs=costs,
        algorithm=source.library,
        language=prepared.config.language,
        protected=settings.protected_columns(prepared.config),
        provenance=prepared.provenance,
    )


def _checks(
    parts: Parts, source: SourceEnsemble, prepared: Prepared, description: EnsembleDescription
) -> list[ExpectedValues]:
    """Returns the sample and rows beside thresholds, with the original's answers if it is here."""
    trees = description.ensemble.trees
    boundary = prepared.boundary_rows(trees.features, trees.thresholds)
    sample_cells = ColumnCells(prepared.cells, description.rows)
    boundary_cells = ColumnCells(boundary.for_model, BOUNDARY_ROWS)
    if parts.estimator is source:
        return [ExpectedValues(sample_cells), ExpectedValues(boundary_cells)]

    probe = prepared.probe
    boundary_inputs = probe.transform(probe.sample.make_rows(boundary.for_pipeline))
    return [
        expected_values(parts.estimator, source, probe.sample_inputs, sample_cells),
        expected_values(parts.estimator, source, boundary_inputs, boundary_cells),
    ]
