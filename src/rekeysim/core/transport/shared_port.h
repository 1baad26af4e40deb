#pragma once

#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "rekeysim/core/base/address.h"

namespace rekeysim::core {

/// One UDP or TCP port of a node. Tunnels to different peers share it, as they would share a daemon, and are
/// told apart by the sender's address. Any other program needs the port for itself.
template <typename User>
class SharedPort {
  public:
    /// `peer` is the other end of the user's tunnel, or 0 if it is no tunnel. With `remote` the user hears
    /// that alone, and without it anyone. False if the port is taken.
    bool add(User user, Address peer, std::optional<Endpoint> remote = {}) {
        if (!peers_.empty() && (peer == 0 || peers_.count(0) != 0 || peers_.count(peer) != 0)) {
            return false;
        }
        peers_.insert(peer);
        if (remote) {
            users_[{remote->address, remote->port}].push_back(std::move(user));
            return true;
        }
        if (forStrangers_.empty()) {
            forStrangers_.push_back(user);
        }
        users_[{peer, anyPort}].push_back(std::move(user));
        return true;
    }

    /// Who hears `sender`. They are several only if all asked for it, as the clients of one server do. A
    /// stranger is heard by the first user that hears anyone.
    const std::vector<User>& usersFor(Endpoint sender) const {
        auto found = users_.find({sender.address, sender.port});
        if (found == users_.end()) {
            found = users_.find({sender.address, anyPort});
        }
        return found == users_.end() ? forStrangers_ : found->second;
    }

  private:
    static constexpr Port anyPort = 0;

    std::set<Address> peers_;
    std::map<std::pair<Address, Port>, std::vector<User>> users_;
    std::vector<User> forStrangers_;
};

/// `transport` is "UDP" or "TCP".
inline std::runtime_error portTaken(const std::string& transport, Port port) {
    return std::runtime_error("A rekeying protocol or service needs " + transport + " port " +
                              std::to_string(port) +
                              ", which an application or another tunnel to its peer has. Move one of them.");
}

}  // namespace rekeysim::core
