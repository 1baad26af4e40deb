#pragma once

#include <openssl/core_dispatch.h>
#include <openssl/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace rekeysim::core::rrp {

/// OpenSSL's SHA-256, for many short messages. It calls the provider's functions (provider-digest(7)), as
/// the EVP functions of OpenSSL 3.0 free and allocate a context for each message.
class Sha256 {
  public:
    static constexpr std::size_t digestBytes = 32;

    Sha256();

    /// `digest` may overlap `message`.
    void hash(const std::uint8_t* message, std::size_t size, std::uint8_t* digest);

  private:
    /// Keeps the provider loaded.
    std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> algorithm_;
    std::unique_ptr<void, OSSL_FUNC_digest_freectx_fn*> context_{nullptr, nullptr};
    OSSL_FUNC_digest_init_fn* init_ = nullptr;
    OSSL_FUNC_digest_update_fn* update_ = nullptr;
    OSSL_FUNC_digest_final_fn* final_ = nullptr;
};

}  // namespace rekeysim::core::rrp
