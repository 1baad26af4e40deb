#include "rekeysim/core/crypto/sha256.h"

#include <openssl/evp.h>
#include <openssl/provider.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

namespace rekeysim::core::rrp {
namespace {

void requireHash(bool works) {
    if (!works) {
        throw std::runtime_error("OpenSSL cannot compute SHA-256. Check the providers in its configuration.");
    }
}

std::vector<OSSL_DISPATCH> providerFunctions(const EVP_MD& algorithm) {
    const OSSL_PROVIDER* provider = EVP_MD_get0_provider(&algorithm);
    const std::string name = EVP_MD_get0_name(&algorithm) + std::string(":");
    int noCache = 0;
    const OSSL_ALGORITHM* digests = OSSL_PROVIDER_query_operation(provider, OSSL_OP_DIGEST, &noCache);
    requireHash(digests != nullptr);
    std::vector<OSSL_DISPATCH> functions;
    for (const auto* digest = digests; digest->algorithm_names != nullptr && functions.empty(); ++digest) {
        if ((digest->algorithm_names + std::string(":")).compare(0, name.size(), name) == 0) {
            for (const OSSL_DISPATCH* entry = digest->implementation; entry->function_id != 0; ++entry) {
                functions.push_back(*entry);
            }
        }
    }
    OSSL_PROVIDER_unquery_operation(provider, OSSL_OP_DIGEST, digests);
    return functions;
}

}  // namespace

Sha256::Sha256() : algorithm_(EVP_MD_fetch(nullptr, "SHA2-256", nullptr), EVP_MD_free) {
    requireHash(algorithm_ != nullptr);
    const std::vector<OSSL_DISPATCH> functions = providerFunctions(*algorithm_);
    const auto entry = [&](int id) {
        const auto found = std::find_if(functions.begin(), functions.end(),
                                        [id](const OSSL_DISPATCH& each) { return each.function_id == id; });
        requireHash(found != functions.end());
        return &*found;
    };
    init_ = OSSL_FUNC_digest_init(entry(OSSL_FUNC_DIGEST_INIT));
    update_ = OSSL_FUNC_digest_update(entry(OSSL_FUNC_DIGEST_UPDATE));
    final_ = OSSL_FUNC_digest_final(entry(OSSL_FUNC_DIGEST_FINAL));
    const auto release = OSSL_FUNC_digest_freectx(entry(OSSL_FUNC_DIGEST_FREECTX));
    const auto create = OSSL_FUNC_digest_newctx(entry(OSSL_FUNC_DIGEST_NEWCTX));
    context_ = {create(OSSL_PROVIDER_get0_provider_ctx(EVP_MD_get0_provider(algorithm_.get()))), release};
    requireHash(context_ != nullptr);
}

void Sha256::hash(const std::uint8_t* message, std::size_t size, std::uint8_t* digest) {
    std::size_t written = 0;
    requireHash(init_(context_.get(), nullptr) == 1 && update_(context_.get(), message, size) == 1 &&
                final_(context_.get(), digest, &written, digestBytes) == 1);
}

}  // namespace rekeysim::core::rrp
