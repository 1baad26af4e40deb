#include "rekeysim/core/protocols/service.h"

#include <stdexcept>

#include "rekeysim/core/protocols/ipseq/forger.h"
#include "rekeysim/core/protocols/ppk/broker.h"

namespace rekeysim::core {

std::unique_ptr<Service> makeService(const std::string& name, const ServiceContext& context) {
    if (name == "broker") {
        return std::make_unique<ppk::Broker>(context);
    }
    if (name == "forger") {
        return std::make_unique<ipseq::Forger>(context);
    }
    throw std::invalid_argument("The core has no service \"" + name +
                                "\"; check the NED type's @core property");
}

}  // namespace rekeysim::core
