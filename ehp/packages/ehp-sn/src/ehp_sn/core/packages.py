"""What is installed, for the provenance of every artifact."""

import contextlib
import functools
from importlib.metadata import PackageNotFoundError, entry_points, version

PROVIDER_GROUP = "ehp_sn.providers"


@functools.cache
def package_versions() -> dict[str, str]:
    """The framework, every provider, and the libraries that do the arithmetic."""
    providers = [point.dist.name for point in entry_points(group=PROVIDER_GROUP) if point.dist]
    versions: dict[str, str] = {}
    for name in ("ehp-sn", *sorted(providers), "numpy", "scipy", "numba", "torch", "matplotlib"):
        with contextlib.suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
