"""The scalars that a network can record."""

from .ned_syntax import Property
from .network import Network


def declared_scalars(network: Network) -> list[tuple[str, Property]]:
    """Each with the path of the Metrics module, which also records the ``@metric`` properties of others."""
    components = {id(m.component): m.component for m in network.modules if m.component}.values()
    metrics = {each.index: each for component in components for each in component.properties("metric")}
    return [
        (module.path, scalar)
        for module in network.modules
        if module.component and (own := module.component.properties("scalar"))
        for scalar in (*own, *metrics.values())
    ]
