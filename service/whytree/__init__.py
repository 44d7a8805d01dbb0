"""Serves one readable decision tree: predictions, decision paths, reasons and rules."""

import os

# onnxruntime reads this on its first import. Every whytree module passes through here before that.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
