#include "rekeysim/core/protocols/ike/children.h"

#include <algorithm>

#include "rekeysim/core/protocols/ike/standard_data_plane.h"

namespace rekeysim::core::ike {
namespace {

Key keyFrom(const Bytes& material, std::size_t index, std::uint64_t position) {
    Key key{position, material.size() / 2, {}};
    std::copy_n(&material[index * key.size], key.size, key.bytes.begin());
    return key;
}

}  // namespace

Children::Children(Local& local)
    : local_(local),
      standardPlane_(
          local.extensions.dataPlane != nullptr
              ? nullptr
              : std::make_unique<StandardDataPlane>(local.context, local.context.addDataChannel())),
      plane_(standardPlane_ ? *standardPlane_ : *local.extensions.dataPlane) {}

// In turn from a random start, so that an SPI returns as late as it can.
Spi Children::newSpi() {
    if (spisGiven_ == 0) {
        spisGiven_ = local_.draws.word() >> 32U;
    }
    makeRoom();
    Spi spi = 0;
    do {
        spi = spis_.inTurn(++spisGiven_);
    } while (taken(spi));
    return spi;
}

ChildSa Children::keyed(const Agreement& agreement) {
    const Bytes material = childKeyMaterial(local_.algorithms.prf, agreement.secret, agreement.inputs,
                                            2 * local_.algorithms.dataSuite->keyBytes);
    const std::size_t own = agreement.requested ? 0 : 1;
    ++added_;
    ChildSa sa{agreement.inboundSpi,           agreement.outboundSpi, keyFrom(material, 1 - own, added_),
               keyFrom(material, own, added_), agreement.mixed,       agreement.sharedKeyLoadedAt};
    sa.outboundKey.fromQkd = agreement.mixed && local_.extensions.fromQkd;
    return sa;
}

void Children::sendUnder(const ChildSa& child) {
    plane_.sendUnder(child);
    local_.context.host.record(sendingSignal_, static_cast<double>(child.outboundKey.position));
}

void Children::starve() {
    if (sending()) {
        local_.context.metrics.count(local_.now(), Event::keyChangePostponed);
    }
    if (!std::exchange(starved_, true)) {
        plane_.starve(true);
    }
}

void Children::endStarvation() {
    if (std::exchange(starved_, false)) {
        plane_.starve(false);
    }
}

}  // namespace rekeysim::core::ike
