#include "rekeysim/core/service.h"

#include <stdexcept>

namespace rekeysim::core {

std::unique_ptr<Service> makeService(const std::string& name,
                                     [[maybe_unused]] const ServiceContext& context) {
    throw std::invalid_argument("The core has no service \"" + name +
                                "\"; check the NED type's @core property");
}

}  // namespace rekeysim::core
