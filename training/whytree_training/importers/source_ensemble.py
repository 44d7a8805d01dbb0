"""An ensemble as its library holds it: trees on that library's own input features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from whytree.model.description import Label
from whytree.model.ensemble import Link
from whytree.model.tree_builder import NodeArrays


@dataclass(frozen=True, kw_only=True)
class SourceEnsemble:
    """Its raw outputs are `base + the sum of the trees' leaves / divisor`, as in `Ensemble`.

    A float64 input goes left if it is at most the threshold: a library's casts to float32, and its
    strict comparisons, are already folded into the thresholds.
    """

    library: str  # as people write it, such as "LightGBM"
    trees: Sequence[NodeArrays]
    link: Link
    base: tuple[float, ...]  # one for each raw output
    divisor: float = 1.0
    feature_count: int
    feature_names: tuple[str, ...] | None = None  # None if it was fitted on an array
    # For each feature that the library itself reads as categories: what a cell holds for each
    # code. Every split on such a feature has `left_codes`, with UNSEEN if any other value goes
    # left. Where a model knows only the codes, these are the numbers 0, 1, 2 and so on.
    categories: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)
    classes: tuple[Label, ...] | None = None  # in the library's order, if it names them
    warnings: tuple[str, ...] = ()

    @property
    def class_count(self) -> int:
        """The number of classes, which is 0 for regression."""
        if self.link in ("identity", "log"):
            return 0
        return max(len(self.base), 2)


def unreal_rates_notice(setting: str) -> str:
    """Returns the notice for a model whose classes were weighted or resampled."""
    return f"The model was fitted with {setting}, so its probabilities differ from real rates."
