"""The cached steps of an evaluation. Each is a :class:`~leakline.stages.base.Stage`."""
