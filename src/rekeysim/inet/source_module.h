#pragma once

#include "rekeysim/inet/node_module.h"

namespace rekeysim {

/// A traffic source whose `@drawnOnce` parameters are volatile only under `drawPerPacket`.
/// While its node is down it keeps to its pattern, and skips what falls due.
class SourceModule : public NodeModule {
  protected:
    // They are drawn when and in the order that OMNeT++ draws parameters that are not volatile, and a
    // reference to one sees its draw. Only a parameter that is @mutable can be made constant.
    void finalizeParameters() override {
        cSimpleModule::finalizeParameters();
        for (int i = 0; i < getNumParams(); ++i) {
            if (isDrawnOnce(par(i)) && par(i).isExpression()) {
                par(i).convertToConst();
            }
        }
    }

    void handleParameterChange(const char* name) override {
        if (initialized() && isDrawnOnce(par(name))) {
            throw omnetpp::cRuntimeError("%s is read once, at the start, and cannot change in a run", name);
        }
    }

  private:
    bool isDrawnOnce(const omnetpp::cPar& parameter) const {
        const omnetpp::cProperties& properties = *parameter.getProperties();
        return properties.get("drawnOnce") != nullptr &&
               (properties.get("volatileIf") == nullptr || !par("drawPerPacket").boolValue());
    }
};

}  // namespace rekeysim
