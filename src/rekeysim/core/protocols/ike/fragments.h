#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "rekeysim/core/protocols/ike/message.h"

namespace rekeysim::core::ike {

/// Collects the authentic fragments of one direction's next message (RFC 7383 section 2.6). They outlast a
/// retransmission, so each has to arrive in just one of the copies.
class Fragments {
  public:
    /// Gives the message once it is whole. One that came in one piece is whole at once.
    std::optional<Message> add(const Piece& piece) {
        if (piece.header.id != id_ || piece.total != total_) {
            pieces_.clear();
            id_ = piece.header.id;
            total_ = piece.total;
        }
        pieces_.emplace(piece.number, piece);
        if (pieces_.size() < total_) {
            return std::nullopt;
        }
        Piece whole = std::move(pieces_.extract(pieces_.begin()).mapped());
        for (const auto& [number, next] : std::exchange(pieces_, {})) {
            whole.content.insert(whole.content.end(), next.content.begin(), next.content.end());
        }
        return whole.message();
    }

  private:
    std::uint32_t id_ = 0;
    std::size_t total_ = 0;
    std::map<std::size_t, Piece> pieces_;
};

}  // namespace rekeysim::core::ike
