#include "rekeysim/inet/node_module.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/lifecycle/NodeStatus.h>

#include <utility>

namespace rekeysim {

bool nodeIsUp(const omnetpp::cModule& module) {
    const omnetpp::cModule* node = inet::findContainingNode(&module);
    const auto* status =
        node == nullptr ? nullptr : dynamic_cast<inet::NodeStatus*>(node->getSubmodule("status"));
    return status == nullptr || status->getState() == inet::NodeStatus::UP;
}

void NodeModule::powerOn() {
    up_ = nodeIsUp(*this);
    if (up_) {
        comeUp();
    }
}

bool NodeModule::handleOperationStage(inet::LifecycleOperation* operation, inet::IDoneCallback* /*done*/) {
    Enter_Method_Silent();
    const int stage = operation->getCurrentStage();
    if (dynamic_cast<inet::ModuleStartOperation*>(operation) != nullptr) {
        if (stage == inet::ModuleStartOperation::STAGE_APPLICATION_LAYER && !std::exchange(up_, true)) {
            comeUp();
        }
    } else if (dynamic_cast<inet::ModuleCrashOperation*>(operation) != nullptr ||
               (dynamic_cast<inet::ModuleStopOperation*>(operation) != nullptr && stage == stopStage())) {
        if (std::exchange(up_, false)) {
            goDown();
        }
    }
    return true;
}

}  // namespace rekeysim
