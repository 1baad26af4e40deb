#include "rekeysim/core/catalogue.h"

#include <stdexcept>

#include "rekeysim/core/protocols/herald/herald.h"
#include "rekeysim/core/protocols/ike/ikev2.h"
#include "rekeysim/core/protocols/ipseq/forger.h"
#include "rekeysim/core/protocols/ipseq/ipseq.h"
#include "rekeysim/core/protocols/mkmp/mkmp.h"
#include "rekeysim/core/protocols/ppk/broker.h"
#include "rekeysim/core/protocols/ppk/ikev2_ppk.h"
#include "rekeysim/core/protocols/rrp/rapid_rekeying.h"
#include "rekeysim/core/setup.h"

namespace rekeysim::core {
namespace {

template <typename Concrete>
std::unique_ptr<Protocol> construct(const ProtocolContext& context) {
    return std::make_unique<Concrete>(context);
}

void ikeTerms(Terms& terms) {
    terms.sameTexts({"ikeSuite", "prf", "dhGroup", "additionalKeyExchanges", "authMethod", "childSaRules"});
    terms.sameNumbers({"ikePort", "pfs"});
    const bool lowerInitiates = ike::initiates(terms.end) == (terms.end.local < terms.end.peer);
    terms.same("role", lowerInitiates ? "lower" : "higher",
               R"(the peer has the same role. Make one "initiator" and the other "responder".)");
}

void ipseqTerms(Terms& terms) {
    ikeTerms(terms);
    terms.sameNumbers({"qkiPort"});
    terms.holds("keyBufferSize");
}

// The paper's master key engines negotiate these.
void mkmpTerms(Terms& terms) {
    terms.sameTexts({"initiator", "masterKeySource"});
    terms.sameNumbers({"mkmpPort", "keyInterval", "masterKeyLifetime"});
}

void ppkTerms(Terms& terms) {
    ikeTerms(terms);
    terms.sameTexts({"ppkSource"});
    if (terms.end.parameters.text("ppkSource") == "broker") {
        terms.sameNumbers({"ppkPort"});
    }
}

void rrpTerms(Terms& terms) {
    terms.sameTexts({"controlTransport", "controlSuite"});
    terms.sameNumbers({"controlPort", "setupPort", "maxFailedResets"});
    terms.holds("installedSas");
    terms.holds("installedControlSas");
}

// clang-format off
constexpr ProtocolType protocolTypes[] = {
    {"herald", "Herald", herald::makeHerald, [](Terms& terms) { terms.sameNumbers({"heraldPort"}); }},
    {"ike", "IKEv2", construct<ike::Ikev2>, ikeTerms},
    {"ipseq", "IKEv2", ipseq::makeIpseq, ipseqTerms},
    {"mkmp", "MKMP", mkmp::makeMkmp, mkmpTerms},
    {"ppk", "IKEv2", ppk::makeIkev2Ppk, ppkTerms},
    {"rrp", "Rapid Rekeying", construct<rrp::RapidRekeying>, rrpTerms},
};
// clang-format on

std::invalid_argument notInCatalogue(const std::string& kind, const std::string& name) {
    return std::invalid_argument("The core has no " + kind + " \"" + name +
                                 "\". Check the NED type's @core property, or add a line to "
                                 "core/catalogue.cc and run make.");
}

}  // namespace

const ProtocolType& protocolNamed(const std::string& name) {
    for (const ProtocolType& each : protocolTypes) {
        if (name == each.name) {
            return each;
        }
    }
    throw notInCatalogue("protocol", name);
}

std::unique_ptr<Service> makeService(const std::string& name, const ServiceContext& context) {
    if (name == "broker") {
        return std::make_unique<ppk::Broker>(context);
    }
    if (name == "forger") {
        return std::make_unique<ipseq::Forger>(context);
    }
    throw notInCatalogue("service", name);
}

}  // namespace rekeysim::core
