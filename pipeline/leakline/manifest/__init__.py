"""leakline.yml: reading it, and saying where it is wrong."""

from leakline.manifest.load import Manifest, Variant, load

__all__ = ["Manifest", "Variant", "load"]
