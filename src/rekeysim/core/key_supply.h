#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "rekeysim/core/keys/key_link.h"
#include "rekeysim/core/keys/network/key_network.h"
#include "rekeysim/core/protocols/restartable.h"

namespace rekeysim::core {

/// The key sources and key managers of one run, by the paths of their modules. An engine adds them all before
/// it asks for any. It must outlive their last event.
class KeySupply {
  public:
    struct Keys {
        KeyManager& manager;
        /// Equal for two ends of a tunnel only if they can get the same keys.
        std::string origin;
    };

    /// `model` is the NED type's `@core` property, and `random` is uniform on [0, 1). The parameters must
    /// last until the protocols are made.
    const KeyStore& addSource(const std::string& path, const std::string& model, const Parameters& parameters,
                              const std::function<double()>& random, Recorder& recorder, Metrics& metrics);
    void addManager(const std::string& path, const Parameters& parameters, Host& host, Metrics& metrics,
                    Address node);

    /// The program that runs a manager.
    std::unique_ptr<Restartable> makeProgram(const std::string& path, const ServiceContext& context);
    /// What the `keySourceModule` of `user` names. `path` is empty if that is no module.
    Keys named(const Parameters& user, const std::string& path, const HostLookup& hosts);

  private:
    std::map<std::string, KeyLink> sources_;
    keynet::KeyNetwork network_;
    std::map<std::string, keynet::KeyNode*> managers_;
    std::set<std::string> links_;
};

}  // namespace rekeysim::core
