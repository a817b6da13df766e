"""The leakline service: a queue, a REST interface and a dashboard around the pipeline."""
