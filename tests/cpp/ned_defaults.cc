#include <fstream>
#include <regex>

#include "support.h"

namespace rekeysim::test {
namespace {

void setDefault(Values& values, const std::string& name, const std::string& value) {
    static const std::map<std::string, double> units{{"ms", 1e-3}, {"us", 1e-6}, {"MiB", 8 * 1024 * 1024}};
    static const std::regex quantity(R"((-?[\d.]+(?:e-?\d+)?)(\w*)( \+ .*tunnelIndex)?)");
    // A default that depends on the value of another parameter counts as its last choice.
    static const std::regex choice(R"(this\.\w+ == .* : (\w+)\)*)");
    std::smatch parts;
    if (value.front() == '"') {
        values.texts[name] = value.substr(1, value.size() - 2);
    } else if (value == "true" || value == "false") {
        values.numbers[name] = value == "true" ? 1 : 0;
    } else if (std::regex_match(value, parts, choice)) {
        setDefault(values, name, parts[1]);
    } else if (std::regex_match(value, parts, quantity)) {
        const auto unit = units.find(parts[2]);
        values.numbers[name] = std::stod(parts[1]) * (unit == units.end() ? 1 : unit->second);
    }
}

Values readDefaults(const std::string& type) {
    std::ifstream file(REKEYSIM_NED_FOLDER "/" + type + ".ned");
    static const std::regex base(R"(simple \w+ extends (\w+).*)");
    static const std::regex declaration(R"(^ *(?:volatile )?(?:(?:int|double|bool|string) )?(\w+) [@=])");
    Values values;
    std::string name;
    for (std::string line; std::getline(file, line);) {
        std::smatch found;
        if (std::regex_match(line, found, base)) {
            values = nedDefaults(found[1]);
        } else if (std::regex_search(line, found, declaration)) {
            name = found[1];
        }
        const std::string marker = "= default(";
        if (const std::size_t at = line.find(marker); at != std::string::npos) {
            const std::size_t start = at + marker.size();
            setDefault(values, name, line.substr(start, line.find(");", start) - start));
        }
    }
    return values;
}

}  // namespace

Values nedDefaults(const std::string& type, std::map<std::string, double> numbers,
                   std::map<std::string, std::string> texts) {
    static std::map<std::string, Values> known;
    if (known.count(type) == 0) {
        known.emplace(type, readDefaults(type));
    }
    const Values& defaults = known.at(type);
    numbers.insert(defaults.numbers.begin(), defaults.numbers.end());
    texts.insert(defaults.texts.begin(), defaults.texts.end());
    return {std::move(numbers), std::move(texts)};
}

}  // namespace rekeysim::test
