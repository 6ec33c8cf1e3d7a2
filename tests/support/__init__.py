"""Makes databases and reads traces, for the tests, the benchmark and the example."""
