#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "rekeysim/core/io/output_file.h"
#include "rekeysim/core/ipsec/sa_database.h"
#include "rekeysim/core/ipsec/wire/ip_packet.h"
#include "rekeysim/core/ipsec/wire/transform.h"

namespace rekeysim::core::wire {

/// The `.pcap` file of a run, and Wireshark's table of its SAs. All hosts that capture share it.
class Capture {
  public:
    /// The files lie beside the run's scalar file. With no name, nothing is written.
    explicit Capture(std::string scalarFile = "") : scalarFile_(std::move(scalarFile)) {}

    /// Creates the files, unless another host has.
    void open();
    void addSa(const IpHeader& header, Spi spi, const Transform& transform);
    /// `now` never goes back. The file is in the order of `leavesAt`, which may lie ahead.
    void addPacket(Time now, Time leavesAt, Bytes packet);
    /// Leaves out the packets that are still in processing. Like the others, it throws if a write failed.
    void close(Time now);

  private:
    struct Files {
        OutputFile table;
        OutputFile packets;
    };

    void writePacketsUntil(Time now);

    std::string scalarFile_;
    std::optional<Files> files_;
    std::multimap<Time, Bytes> inProcess_;
};

}  // namespace rekeysim::core::wire
