import numpy as np
import onnxruntime
import pytest

from tests.support import ask, predictions, rules, train
from whytree.errors import InputError

SAMPLES = {
    "free": ("win a FREE prize now", "see you at lunch now"),
    "差": ("服务 差，不推荐", "服务 好，不推荐"),
    "느려요": ("배송이 느려요", "배송이 빨라요"),
    "سَيِّئة": ("الخدمة سَيِّئة", "الخدمة ممتازة"),
    "बुरी": ("सेवा बुरी है", "सेवा अच्छी है"),
}


def messages(word):
    bad, good = SAMPLES[word]
    texts = [
        (bad, "bad"),
        (f"{word} {good}", "bad"),
        (good, "good"),
        (good[:2], "good"),
        (bad.casefold().replace(word, ""), "good"),
    ]
    return [{"message": text, "y": label} for text, label in texts * 12]


@pytest.mark.parametrize("word", SAMPLES)
@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45"])
def test_training_and_serving_see_the_same_words(word, algorithm):
    rows = messages(word)
    model = train(rows, text=["message"], algorithm=algorithm).model
    assert predictions(model, rows) == [row["y"] for row in rows]
    assert [rule["conditions"][0]["term"] for rule in rules(model)] == [word, word]


def test_rules_and_reasons_name_the_word():
    model = train(messages("free"), text=["message"], algorithm="auto").model
    assert 'IF message contains "free"' in rules(model, "text")
    answers = ask(model, [{"message": "Free!"}, {"message": None}], explain=True)
    assert answers[0]["reasons"][0]["text"] == 'message contains "free".'
    assert answers[1]["reasons"][0]["text"] == 'message does not contain "free".'
    with pytest.raises(InputError, match="SQL cannot"):
        rules(model, "sql")


@pytest.mark.parametrize("weights", ["count", "tfidf"])
def test_weights_beside_other_columns(weights):
    rows = [
        {"t": "no " * n + "yes " * (4 - n), "x": x, "y": n > 2 and x > 0}
        for n in range(5)
        for x in (0, 1)
    ] * 2
    trained = train(rows, text=["t"], text_weights=weights, max_depth=3)
    assert predictions(trained.model, rows) == [row["y"] for row in rows]
    terms = trained.model.description.columns[0].terms
    counts = [[*(row["t"].split().count(term) for term in terms), 4] for row in rows]
    feed = {"t": np.array(counts, float), "x": np.array([[row["x"]] for row in rows], float)}
    assert onnxruntime.InferenceSession(trained.file).run(None, feed)[0].tolist() == [
        row["y"] for row in rows
    ]


def test_prose_is_inferred_and_names_are_not():
    rows = [
        {
            "note": f"the parcel came {'late ' * n}again",
            "who": f"Ann{'a' * n} Marie De Souza",
            "y": n % 2,
        }
        for n in range(30)
    ]
    assert [(column.name, column.kind) for column in train(rows).model.description.columns] == [
        ("note", "text")
    ]
