#include "rekeysim/core/keys/rate_log.h"

#include <algorithm>
#include <initializer_list>
#include <iterator>

#include "rekeysim/core/keys/csv_table.h"
#include "rekeysim/core/keys/quantities.h"

namespace rekeysim::core {
namespace {

using LogRows = std::vector<CsvRow>::const_iterator;

constexpr const char* nameTheColumns = "Name the columns in a header, like time (s), key rate (bit/s).";

struct LogColumn {
    Dimension dimension;
    std::size_t index;
    /// As the header gives it.
    std::optional<double> unitSize{};
};

struct LogLayout {
    LogColumn time{Dimension::time, 0};
    LogColumn rate{Dimension::rate, 1};
    std::size_t width = 2;
    LogRows firstRow;
};

bool mentions(const std::string& heading, std::initializer_list<const char*> words) {
    const std::string lower = lowerCase(heading);
    return std::any_of(words.begin(), words.end(),
                       [&](const char* word) { return lower.find(word) != std::string::npos; });
}

bool looksNumeric(const std::string& cell) {
    const std::size_t first = cell.find_first_not_of("+-.,");
    return first != std::string::npos && cell[first] >= '0' && cell[first] <= '9';
}

bool holdsData(const CsvRow& row) {
    const auto first =
        std::find_if(row.cells.begin(), row.cells.end(), [](auto& cell) { return !cell.empty(); });
    return row.cells.size() > 1 && looksNumeric(*first);
}

/// The words of a heading. "keyRateKbps" has three, and "kBps" one.
std::vector<std::string> wordsOf(const std::string& heading) {
    std::vector<std::string> words(1);
    for (const char letter : heading) {
        const std::string& word = words.back();
        const bool apart = std::string_view(" _-.,:#()[]").find(letter) != std::string_view::npos;
        const bool hump = letter >= 'A' && letter <= 'Z' && word.size() > 1 && word.back() >= 'a';
        if ((apart || hump) && !word.empty()) {
            words.emplace_back();
        }
        words.back() += apart ? "" : std::string(1, letter);
    }
    return words;
}

std::optional<double> unitIn(const std::string& heading, Dimension dimension) {
    const auto words = wordsOf(heading);
    for (auto word = words.rbegin(); word != words.rend(); ++word) {
        auto size = unitSize(*word, dimension);
        // As in "time/ms".
        size = size ? size : unitSize(word->substr(word->find('/') + 1), dimension);
        if (size) {
            return size;
        }
    }
    return std::nullopt;
}

bool holdsUnits(const CsvRow& row) {
    return std::none_of(row.cells.begin(), row.cells.end(), looksNumeric) &&
           std::any_of(row.cells.begin(), row.cells.end(), [](const std::string& cell) {
               return cell == "-" || unitIn(cell, Dimension::time) || unitIn(cell, Dimension::rate);
           });
}

/// Spreadsheets count days since 1900, and many programs count milliseconds since 1970.
bool isDateInAnotherUnit(double number) { return (number > 36000 && number < 73000) || number > 1e11; }

bool namesAnotherQuantity(const std::string& heading) {
    return mentions(heading, {"error", "qber", "sift", "raw", "count", "pulse", "attenuation", "loss", "db"});
}

/// Whether a factor stands apart from the unit, as in "(x1000 bps)" or "k bit/s".
bool hasLooseFactor(const std::string& heading) {
    const auto words = wordsOf(heading);
    return std::any_of(words.begin(), words.end(), [](const std::string& word) {
        const std::string text = lowerCase(word);
        return text == "k" || text == "m" || text == "g" || text == "kilo" || text == "mega" ||
               mentions(text, {"10^", "1e", "1000", "x10", "\u00d7"});
    });
}

/// How surely a heading names the column: 0 if not at all.
int rankOf(const std::string& heading, Dimension dimension) {
    if (dimension == Dimension::time) {
        const bool named =
            mentions(heading, {"time", "date", "elapsed"}) || lowerCase(wordsOf(heading)[0]) == "t";
        return named ? 2 : static_cast<int>(unitSize(heading, dimension).has_value());
    }
    if (namesAnotherQuantity(heading) ||
        !(mentions(heading, {"rate", "skr"}) || unitIn(heading, dimension))) {
        return 0;
    }
    return 1 + (mentions(heading, {"key"}) ? 1 : 0) +
           (mentions(heading, {"secret", "secure", "skr"}) ? 2 : 0);
}

std::optional<std::size_t> columnOf(const CsvRow& header, Dimension dimension) {
    std::vector<int> ranks;
    ranks.reserve(header.cells.size());
    for (const std::string& heading : header.cells) {
        ranks.push_back(rankOf(heading, dimension));
    }
    const auto best = std::max_element(ranks.begin(), ranks.end());
    if (*best == 0 || std::count(ranks.begin(), ranks.end(), *best) > 1) {
        return std::nullopt;
    }
    return best - ranks.begin();
}

void readUnit(LogColumn& column, const CsvRow& header) {
    if (column.index >= header.cells.size()) {
        return;
    }
    const std::string& heading = header.cells[column.index];
    const auto size = unitIn(heading, column.dimension);
    if (size && !hasLooseFactor(heading)) {
        column.unitSize = size;
    } else if (size || (column.dimension == Dimension::rate
                            ? mentions(heading, {"(", "[", "/", "bit", "byte", "bps", "kb", " mb", "_mb",
                                                 " per ", "_per_"})
                            : mentions(heading, {"(", "["}) && !mentions(heading, {"utc", ":"}))) {
        throw CsvError(
            header.line,
            "the unit in " + cited(heading) +
                " is unknown or unclear. Use ms, s, min or h for times, and bit/s, kbit/s or Mbit/s "
                "for rates.");
    }
}

LogLayout layoutOf(const std::vector<CsvRow>& rows) {
    LogLayout layout;
    auto header = rows.end();
    auto row = rows.begin();
    // The header is the first row that names both columns. Rows above it are titles.
    for (; row != rows.end() && !holdsData(*row) && header == rows.end(); ++row) {
        const auto time = columnOf(*row, Dimension::time);
        const auto rate = columnOf(*row, Dimension::rate);
        if (time && rate && time != rate) {
            header = row;
            layout.time.index = *time;
            layout.rate.index = *rate;
            layout.width = row->cells.size();
        }
    }
    if (header == rows.end() && row != rows.end() && row != rows.begin() &&
        std::prev(row)->cells.size() > 1) {
        header = std::prev(row);
        const auto& cells = header->cells;
        if (cells.size() > 2 || looksNumeric(cells[1]) || rankOf(cells[0], Dimension::rate) > 0 ||
            namesAnotherQuantity(cells[1])) {
            throw CsvError(
                header->line,
                std::string("it does not tell one column of times and one of key rates. ") + nameTheColumns);
        }
    }
    if (header != rows.end()) {
        readUnit(layout.time, *header);
        readUnit(layout.rate, *header);
        // Units may have a row of their own.
        if (row != rows.end() && holdsUnits(*row)) {
            readUnit(layout.time, *row);
            readUnit(layout.rate, *row++);
        }
    }
    if (row == rows.end()) {
        throw CsvError(rows.empty() ? 1 : rows.back().line,
                       "it ends without a row of a time and a key rate. Give the log's text, as "
                       "readFile(\"rates.csv\") does, with rows like 0,12500.");
    }
    layout.firstRow = row;
    return layout;
}

std::vector<double> valuesOf(const CsvTable& table, const LogLayout& layout, const LogColumn& column) {
    const bool isTime = column.dimension == Dimension::time;
    CsvNumbers numbers(table.separator);
    for (auto row = layout.firstRow; row != table.rows.end(); ++row) {
        if (column.index >= row->cells.size() || row->cells[column.index].empty()) {
            throw CsvError(row->line, std::string("the row has no ") + (isTime ? "time" : "key rate") +
                                          ". Fill it in, or remove the row.");
        }
        numbers.learnFrom(row->cells[column.index]);
    }
    std::vector<double> values;
    for (auto row = layout.firstRow; row != table.rows.end(); ++row) {
        const std::string& cell = row->cells[column.index];
        if (const auto seconds = isTime ? clockSeconds(cell) : std::nullopt) {
            values.push_back(*seconds);
            continue;
        }
        const auto number = numbers.read(cell, row->line);
        const auto size = number && !number->unit.empty() ? unitSize(number->unit, column.dimension)
                                                          : std::optional(column.unitSize.value_or(1));
        if (!number || !size || !std::isfinite(number->value * *size)) {
            throw CsvError(row->line,
                           cited(cell) +
                               (isTime ? " is not a time. Write it like 90.5, 00:01:30 or 2025-03-01 12:00:00"
                                       : " is not a key rate. Write a number, and 0 for an outage") +
                               ", with one decimal mark in the whole column.");
        }
        if (isTime && values.empty() && !column.unitSize && number->unit.empty() &&
            isDateInAnotherUnit(number->value)) {
            throw CsvError(row->line, "the time " + cited(cell) +
                                          " may not be in seconds. Give the unit in the header: time (s), "
                                          "time (ms), or time (d) for a spreadsheet's dates.");
        }
        values.push_back(number->value * *size);
    }
    return values;
}

RateProfile profileOf(const CsvTable& table) {
    const LogLayout layout = layoutOf(table.rows);
    for (auto row = layout.firstRow; row != table.rows.end(); ++row) {
        if (row->cells.size() > layout.width) {
            throw CsvError(row->line, "the row has " + std::to_string(row->cells.size()) + " cells, not " +
                                          std::to_string(layout.width) +
                                          ". Put numbers that hold a comma in quotes. " + nameTheColumns);
        }
    }
    const std::vector<double> times = valuesOf(table, layout, layout.time);
    const std::vector<double> rates = valuesOf(table, layout, layout.rate);
    RateProfile profile(0);
    auto row = layout.firstRow;
    for (std::size_t i = 0; i < times.size(); ++i, ++row) {
        if (i > 0 && times[i] <= times[i - 1]) {
            throw CsvError(row->line,
                           "the time " + cited(row->cells[layout.time.index]) +
                               " is not after that of the row before. Sort the rows, oldest first, "
                               "with one row for each time.");
        }
        if (rates[i] < 0 || rates[i] > maxKeyRate) {
            throw CsvError(row->line, "the key rate " + cited(row->cells[layout.rate.index]) +
                                          " is out of range. Keep it from 0 to 100 Gbit/s.");
        }
        profile.change(fromSeconds(times[i] - times[0]), rates[i]);
    }
    return profile;
}

}  // namespace

RateProfile rateLogIn(const Parameters& parameters, const char* name) {
    try {
        return profileOf(readCsv(parameters.text(name)));
    } catch (const CsvError& error) {
        parameters.reject(name, error.what());
        throw;
    }
}

}  // namespace rekeysim::core
