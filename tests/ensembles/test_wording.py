import msgspec
import pytest
from msgspec.structs import replace

from tests.ensembles.random_ensembles import KINDS, random_ensemble, random_rows
from whytree.explain.language import english
from whytree_training.publish.ensembles import checked_ensemble_file


def clause(name, value):
    say = english().say
    if value is None:
        return say("blank", column=name)
    shown = f"{value:,} kg" if name == "x" else value
    return say("unseen" if value == "new" else "is", column=name, value=shown)


@pytest.mark.parametrize("kind", KINDS)
def test_reasons_state_the_rows_values_in_the_order_of_their_contributions(kind):
    description = random_ensemble(3, kind)[0].description
    columns = (replace(description.columns[0], unit="kg"), *description.columns[1:])
    _, model = checked_ensemble_file(replace(description, columns=columns), [])
    rows = [*random_rows(3), {"x": 12_345.5, "c": "a", "z": -0.5, "w": 0}]
    explanations = model.explain(rows)
    encoded = model.explainer().json(explanations.predictions)
    assert encoded == list(map(msgspec.json.encode, explanations))
    assert model.explain([]) == []

    for row, explanation in zip(rows, explanations, strict=True):
        shares = explanation.contributions.values
        ranked = sorted(shares, key=lambda name: -abs(shares[name]))
        assert [r.column for r in explanation.reasons] == [n for n in ranked if shares[n]]
        for reason in explanation.reasons:
            rises = shares[reason.column] > 0
            phrase = "raises" if rises else "lowers"
            if explanation.probabilities:
                is_for = rises == (explanation.contributions.of == explanation.prediction)
                phrase = "supports" if is_for else "opposes"
                assert (reason.effect > 0) == is_for
            assert reason.value == row[reason.column]
            assert reason.text == english().say(phrase, clause=clause(reason.column, reason.value))
