#include "rekeysim/core/key_supply.h"

#include <utility>

namespace rekeysim::core {
namespace {

/// One life of a key manager. Its state outlasts it.
class ManagerProgram : public Service {
  public:
    ManagerProgram(Host& life, keynet::KeyNode& node) : life_(life), node_(node) {}

    void start() override {
        life_.atCrash([this] { node_.goDown(); });
        life_.serveUdp(node_.settings().port, node_);
        node_.comeUp();
    }

    std::string status() const override { return node_.status(); }

  private:
    Host& life_;
    keynet::KeyNode& node_;
};

}  // namespace

const KeyStore& KeySupply::addSource(const std::string& path, const std::string& model,
                                     const Parameters& parameters, const std::function<double()>& random,
                                     Recorder& recorder, Metrics& metrics) {
    std::unique_ptr<KeySource> source = makeKeySource(model, parameters);
    if (parameters.text("between").empty()) {
        return sources_.try_emplace(path, std::move(source), random, metrics, &recorder)
            .first->second.store();
    }
    links_.insert(path);
    return network_.addLink(path, parameters, std::move(source), random, recorder, metrics).store();
}

void KeySupply::addManager(const std::string& path, const Parameters& parameters, Host& host,
                           Metrics& metrics, Address node) {
    managers_.emplace(path, &network_.addManager(path, parameters, host, metrics, node));
}

std::unique_ptr<Restartable> KeySupply::makeProgram(const std::string& path, const ServiceContext& context) {
    network_.connect(context.hosts);
    keynet::KeyNode& node = *managers_.at(path);
    if (context.ipsec != nullptr) {
        const Port port = node.settings().port;
        context.ipsec->exempt({IpProtocol::udp, {0, 0, port, port}, {0, 0, port, port}});
    }
    auto program = std::make_unique<Restartable>(context.host, context.metrics, nullptr, [&node](Host& life) {
        return std::make_unique<ManagerProgram>(life, node);
    });
    program->planRestart(context.parameters);
    return program;
}

KeySupply::Keys KeySupply::named(const Parameters& user, const std::string& path, const HostLookup& hosts) {
    network_.connect(hosts);
    if (const auto source = sources_.find(path); source != sources_.end()) {
        return {source->second, path};
    }
    const auto manager = managers_.find(path);
    if (manager == managers_.end()) {
        user.reject(
            "keySourceModule",
            links_.count(path) != 0
                ? R"(that is a link of a QKD network. Name a key manager, as in "^.keyManager".)"
                : R"(the network has no such key source. Give the path of one, as in "<root>.qkd[0]".)");
    }
    return {*manager->second, "the QKD network"};
}

}  // namespace rekeysim::core
