#include "rekeysim/core/keys/network/message.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

namespace rekeysim::core::keynet {
namespace {

/// The first byte of a report. That of a message is its kind.
constexpr std::uint8_t reportMark = 0xff;

template <typename Field>
using WordOf = std::conditional_t<
    sizeof(Field) == 8, std::uint64_t,
    std::conditional_t<sizeof(Field) == 4, std::uint32_t,
                       std::conditional_t<sizeof(Field) == 2, std::uint16_t, std::uint8_t>>>;

struct Writer {
    template <typename Field>
    void operator()(const Field& field) {
        WordOf<Field> word = 0;
        std::memcpy(&word, &field, sizeof word);
        writeBigEndian(word, next);
        next += sizeof word;
    }

    std::uint8_t* next;
};

struct Reader {
    template <typename Field>
    void operator()(Field& field) {
        const auto word = numberAt<WordOf<Field>>(packet, offset);
        std::memcpy(&field, &word, sizeof word);
        offset += sizeof word;
    }

    const Bytes& packet;
    std::size_t offset;
};

template <typename Visit, typename... Fields>
void each(Visit& visit, Fields&... fields) {
    (visit(fields), ...);
}

constexpr std::size_t headBytes = 49;
constexpr std::size_t hopBytes = 10;
constexpr std::size_t reportBytes = 17;

template <typename Visit, typename AnyMessage>
void visitHead(Visit& visit, AnyMessage& m, std::uint16_t& hops) {
    each(visit, m.kind, m.sender, m.serial, hops, m.at, m.priority, m.rate, m.stream, m.keyBytes, m.count,
         m.position, m.confirmed);
}

template <typename Visit, typename AnyReport>
void visitReport(Visit& visit, AnyReport& r) {
    each(visit, r.link, r.end, r.serial, r.silent, r.rate, r.level);
}

}  // namespace

Bytes encode(const Message& message, std::size_t offset, std::size_t tagBytes) {
    auto hops = static_cast<std::uint16_t>(message.path.size());
    Bytes packet(offset + headBytes + (hops * hopBytes) + message.keys.size() + tagBytes);
    Writer write{&packet[offset]};
    visitHead(write, message, hops);
    for (const Message::Hop& hop : message.path) {
        each(write, hop.link, hop.pad);
    }
    std::copy(message.keys.begin(), message.keys.end(), write.next);
    return packet;
}

Bytes encode(const Report& report, std::size_t offset) {
    Bytes packet(offset + reportBytes);
    Writer write{&packet[offset]};
    write(reportMark);
    visitReport(write, report);
    return packet;
}

std::ostream& operator<<(std::ostream& line, const Message& message) {
    line << ' ' << std::hex << (message.sender & 0xffffffU) << std::dec << '/' << message.serial;
    return message.count == 0 ? line : line << " (" << message.keyBits() << " bits)";
}

const char* nameOf(Message::Kind kind) {
    constexpr std::array names{"keyOrder",  "openReservation",     "closeReservation",  "keysIssued",
                               "keyParcel", "reservationAdmitted", "reservationRefused"};
    return names.at(static_cast<std::size_t>(kind));
}

const char* nameOf(const Bytes& packet, std::size_t offset) {
    if (packet.size() == offset) {
        return "hopAck";
    }
    return isReport(packet, offset) ? "linkReport" : nameOf(static_cast<Message::Kind>(packet[offset]));
}

bool isReport(const Bytes& packet, std::size_t offset) { return packet.at(offset) == reportMark; }

Message decodeMessage(const Bytes& packet, std::size_t offset) {
    Message message;
    std::uint16_t hops = 0;
    Reader read{packet, offset};
    visitHead(read, message, hops);
    message.path.resize(hops);
    for (Message::Hop& hop : message.path) {
        each(read, hop.link, hop.pad);
    }
    if (message.kind == Message::Kind::parcel) {
        message.keys = slice(packet, read.offset, std::size_t{message.keyBytes} * message.count);
    }
    return message;
}

Report decodeReport(const Bytes& packet, std::size_t offset) {
    Report report;
    Reader read{packet, offset + 1};
    visitReport(read, report);
    return report;
}

}  // namespace rekeysim::core::keynet
