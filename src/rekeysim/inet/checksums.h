#pragma once

#include <inet/networklayer/ipv4/Icmp.h>
#include <inet/networklayer/ipv4/Ipv4Header_m.h>

#include <cstdint>

// INET 4.6 has "checksum" in the names where 4.5 has "crc".
namespace rekeysim::checksums {

#if INET_VERSION < 0x0406

using Mode = inet::CrcMode;
inline constexpr Mode declared = inet::CRC_DECLARED_CORRECT;
inline constexpr Mode computed = inet::CRC_COMPUTED;
inline constexpr const char* tcpHookType = "inet.transportlayer.tcp_common.TcpCrcInsertionHook";

template <typename Header>
Mode modeOf(const Header& header) {
    return header.getCrcMode();
}

template <typename Header>
void set(Header& header, Mode mode, std::uint16_t value) {
    header.setCrcMode(mode);
    header.setCrc(value);
}

inline std::uint16_t valueOf(const inet::Ipv4Header& header) { return header.getCrc(); }
inline void update(inet::Ipv4Header& header) { header.updateCrc(); }
inline void insert(const inet::Ptr<inet::IcmpHeader>& header, inet::Packet* payload) {
    inet::Icmp::insertCrc(computed, header, payload);
}

#else

using Mode = inet::ChecksumMode;
inline constexpr Mode declared = inet::CHECKSUM_DECLARED_CORRECT;
inline constexpr Mode computed = inet::CHECKSUM_COMPUTED;
inline constexpr const char* tcpHookType = "inet.transportlayer.tcp_common.TcpChecksumInsertionHook";

template <typename Header>
Mode modeOf(const Header& header) {
    return header.getChecksumMode();
}

template <typename Header>
void set(Header& header, Mode mode, std::uint16_t value) {
    header.setChecksumMode(mode);
    header.setChecksum(value);
}

inline std::uint16_t valueOf(const inet::Ipv4Header& header) { return header.getChecksum(); }
inline void update(inet::Ipv4Header& header) { header.updateChecksum(); }
inline void insert(const inet::Ptr<inet::IcmpHeader>& header, inet::Packet* payload) {
    inet::Icmp::insertChecksum(computed, header, payload);
}

#endif

}  // namespace rekeysim::checksums
