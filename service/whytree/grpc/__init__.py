"""The door for the Open Inference Protocol over gRPC."""
