#include "rekeysim/embedded/result_files.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <unordered_set>
#include <utility>

#include "rekeysim/core/base/version.h"

namespace rekeysim::embedded {
namespace {

constexpr std::size_t blockBytes = 65536;

// Fourteen digits, as OMNeT++ writes by default.
std::string formatNumber(double value) {
    std::array<char, 32> text{};
    const int length = std::snprintf(text.data(), text.size(), "%.14g", value);
    return std::isnan(value) ? "nan" : std::string(text.data(), length);
}

std::string attribute(const char* name, const std::string& value) {
    if (value.empty()) {
        return "";
    }
    std::ostringstream line;
    line << "attr " << name << ' ';
    if (value.find_first_of(" \t\"\\") == std::string::npos) {
        line << value << '\n';
    } else {
        line << std::quoted(value) << '\n';
    }
    return line.str();
}

}  // namespace

VectorFile::VectorFile(const Plan& plan, const Scheduler& clock)
    : plan_(plan), clock_(clock), blocks_(plan.vectors.size()) {
    if (plan.vectors.empty() || plan.checkOnly) {
        return;
    }
    std::string text = plan.header;
    for (std::size_t id = 0; id < plan.vectors.size(); ++id) {
        const Plan::Result& vector = plan.vectors[id];
        ids_[{vector.path, vector.name}] = static_cast<core::SignalId>(id);
        text += "vector " + std::to_string(id) + " " + plan.network + "." + vector.path + " " + vector.name +
                ":vector ETV\n" + attribute("interpolationmode", vector.interpolation) +
                attribute("recordingmode", "vector") + attribute("title", vector.title) +
                attribute("unit", vector.unit);
    }
    file_.emplace(plan.vectorFile).write(text);
}

core::SignalId VectorFile::find(const std::string& path, const std::string& name) const {
    const auto found = ids_.find({path, name});
    return found == ids_.end() ? core::unrecorded : found->second;
}

void VectorFile::record(core::SignalId vector, double value) {
    if (file_ && clock_.now() >= plan_.warmup) {
        releaseLevels();
        write(vector, clock_.now(), value);
    } else if (file_ && plan_.vectors[vector].interpolation == "sample-hold") {
        levels_.keep(vector, value);
    }
}

void VectorFile::releaseLevels() {
    levels_.release([this](core::SignalId vector, double value) { write(vector, plan_.warmup, value); });
}

void VectorFile::write(core::SignalId vector, Time time, double value) {
    std::string& block = blocks_[vector];
    block += std::to_string(vector) + '\t' + std::to_string(clock_.events()) + '\t' +
             core::decimalSeconds(time) + '\t' + formatNumber(value) + '\n';
    if (block.size() >= blockBytes) {
        file_.value().write(block);
        block.clear();
    }
}

void VectorFile::close() {
    if (file_) {
        releaseLevels();
        for (const std::string& block : blocks_) {
            file_->write(block);
        }
        file_->write("\n");
        file_->close();
    }
}

void writeScalarFile(const Plan& plan, const core::Scalars& scalars,
                     const std::vector<core::PartResults>& parts, const std::string& digest) {
    const std::unordered_set<std::string> unrecorded(plan.unrecorded.begin(), plan.unrecorded.end());
    std::string text = plan.header + plan.records;
    // Without a module, it is that of the declaration.
    const auto add = [&](const core::Scalar& scalar, const std::string& module,
                         const std::string& attributes) {
        const auto declared =
            std::find_if(plan.scalars.begin(), plan.scalars.end(),
                         [&](const Plan::Result& each) { return each.name == scalar.name; });
        if (declared != plan.scalars.end()) {
            text += "scalar " + plan.network + "." + (module.empty() ? declared->path : module) + " " +
                    scalar.name + " " + formatNumber(scalar.value) + "\n" + attributes +
                    attribute("title", declared->title) + attribute("unit", declared->unit);
        } else if (unrecorded.count(scalar.name) == 0) {
            throw std::runtime_error("No NED type of this network declares @metric[" + scalar.name + "]");
        }
    };
    for (const core::Scalar& scalar : scalars) {
        add(scalar, "", "");
    }
    for (const auto& [module, name, own, kind] : parts) {
        for (const core::Scalar& scalar : own) {
            if (unrecorded.count(module + "." + scalar.name) == 0) {
                add(scalar, module, attribute(kind, name));
            }
        }
    }
    add({"resultFormat", core::resultFormatVersion}, "",
        attribute("digest", digest) + attribute("engine", "embedded") +
            attribute("rekeysimVersion", core::rekeysimVersion));
    core::OutputFile file(plan.scalarFile);
    file.write(text + "\n");
    file.close();
}

}  // namespace rekeysim::embedded
