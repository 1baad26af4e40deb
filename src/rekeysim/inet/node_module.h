#pragma once

#include <inet/common/InitStages.h>
#include <inet/common/lifecycle/ILifecycle.h>
#include <inet/common/lifecycle/ModuleOperations.h>

namespace rekeysim {

/// Whether a module's node is up, by its `NodeStatus`. Without one it counts as up.
bool nodeIsUp(const omnetpp::cModule& module);

/// A module that follows its node's lifecycle. None has anything to finish, so a shutdown is like a crash.
/// INET's transport layer drops the node's sockets by itself in both.
class NodeModule : public omnetpp::cSimpleModule, public inet::ILifecycle {
  protected:
    int numInitStages() const override { return inet::NUM_INIT_STAGES; }

    virtual void goDown() {}
    virtual void comeUp() {}
    virtual int stopStage() const { return inet::ModuleStopOperation::STAGE_APPLICATION_LAYER; }

    /// For the end of initialization: calls `comeUp`, unless the node starts down.
    void powerOn();
    bool up() const { return up_; }

  private:
    bool handleOperationStage(inet::LifecycleOperation* operation, inet::IDoneCallback* done) override;

    bool up_ = false;
};

}  // namespace rekeysim
