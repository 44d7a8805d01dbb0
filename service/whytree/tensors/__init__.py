"""The Open Inference Protocol's tensors, which its HTTP and gRPC doors share."""
