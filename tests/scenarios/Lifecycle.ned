import inet.common.scenario.ScenarioManager;
import rekeysim.simulations.Gateways;
import rekeysim.simulations.PointToPoint;

network ManagedPointToPoint extends PointToPoint
{
    submodules:
        manager: ScenarioManager;
}

network ManagedGateways extends Gateways
{
    submodules:
        manager: ScenarioManager;
}

network ManagedBump extends Bump
{
    submodules:
        manager: ScenarioManager;
}
