"""From a manifest to a result. This side decides what runs; the cluster's workers run it."""

from leakline.evaluation.run import DEFAULT_SEED, evaluate

__all__ = ["DEFAULT_SEED", "evaluate"]
