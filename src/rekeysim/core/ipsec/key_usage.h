#pragma once

#include "rekeysim/core/ipsec/suite.h"

namespace rekeysim::core {

/// The data under one key, and the advantage that it gives an attacker of the cipher mode.
///
/// The bounds are those of draft-irtf-cfrg-aead-limits-09, sections 5.1 to 5.3: confidentiality plus
/// integrity, with no failed forgery (v = 1). docs/experiments.md lists the assumptions.
class KeyUsage {
  public:
    /// Adds a packet, and returns by how much the bound grew. NaN if the suite has no bound.
    double add(const Suite& suite, int payloadBytes);

  private:
    double bound(const Suite& suite) const;

    /// The draft's q, s and L. Lengths are in blocks of 128 bits, with the associated data.
    double packets_ = 0;
    double blocks_ = 0;
    double longest_ = 0;
    double bound_ = 0;
};

}  // namespace rekeysim::core
