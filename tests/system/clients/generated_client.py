"""Asks through a generated client. Takes the URL and its folder, and rows on standard input."""

import json
import sys
from importlib import import_module

url, folder = sys.argv[1:]
sys.path.insert(0, folder)
body = {"instances": json.load(sys.stdin)}
client = import_module("generated").Client(base_url=url)
models = import_module("generated.models")

answers = {}
for route, field in {"predict": "predictions", "explain": "explanations"}.items():
    operation = import_module(f"generated.api.credit.post_models_credit_{route}")
    request = getattr(models, f"PostModelsCredit{route.title()}Body").from_dict(body)
    results = getattr(operation.sync(client=client, body=request), field)
    answers[route] = [result.prediction.value for result in results]
print(json.dumps(answers))
