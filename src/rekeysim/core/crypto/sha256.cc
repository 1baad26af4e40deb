#include "rekeysim/core/crypto/sha256.h"

#include <openssl/sha.h>

#include <algorithm>

namespace rekeysim::core {

// OpenSSL 3 would rather have EVP_Digest, which allocates a context for each message. That made a run 9%
// slower.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
void hashLink(ChainLink& link) {
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, link.bytes.data(), link.size);
    SHA256_Final(link.bytes.data(), &context);
}
#pragma GCC diagnostic pop

void HashMemo::hashLink(ChainLink& link) {
    Entry& entry = entries_[link.bytes[0]];
    if (entry.link.size == link.size && entry.link.bytes == link.bytes) {
        std::copy(entry.digest.begin(), entry.digest.end(), link.bytes.begin());
        return;
    }
    entry.link = link;
    core::hashLink(link);
    std::copy_n(link.bytes.begin(), sha256Bytes, entry.digest.begin());
}

}  // namespace rekeysim::core
