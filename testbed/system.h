#pragma once

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <string>
#include <system_error>

namespace testbed {

// CLOCK_MONOTONIC, which all processes and network namespaces share.
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Clock::duration fromSeconds(double seconds) {
    return std::chrono::round<Clock::duration>(Seconds(seconds));
}

inline double toSeconds(Clock::time_point time) { return Seconds(time.time_since_epoch()).count(); }

inline timespec toTimespec(Clock::duration time) {
    const auto whole = std::chrono::floor<std::chrono::seconds>(time);
    return {whole.count(), std::chrono::nanoseconds(time - whole).count()};
}

template <typename Result>
Result checked(Result result, const char* call) {
    if (result < 0)
        throw std::system_error(errno, std::generic_category(), call);
    return result;
}

template <typename Record>
void output(const Record& record) {
    if (std::fwrite(&record, sizeof record, 1, stdout) != 1)
        throw std::system_error(errno, std::generic_category(), "fwrite");
}

}  // namespace testbed
