#pragma once

namespace rekeysim::core {

/// The one place that states the version; the Python package reads it from here.
inline constexpr const char* rekeysimVersion = "0.2.0";

/// Recorded as the scalar `resultFormat`. Raise it when a stored result changes its meaning.
inline constexpr int resultFormatVersion = 1;

}  // namespace rekeysim::core
