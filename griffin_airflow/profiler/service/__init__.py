"""The gRPC service, compatible on the wire with the Agoora profiler."""
