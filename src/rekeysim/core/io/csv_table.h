#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Tables as spreadsheets save them.
namespace rekeysim::core {

/// `problem` gives the cause and the mend.
struct CsvError : std::runtime_error {
    CsvError(std::size_t line, const std::string& problem)
        : std::runtime_error("line " + std::to_string(line) + " of the log: " + problem) {}
};

struct CsvRow {
    std::size_t line;
    /// Without quotes, outer spaces, and empty cells at the end of the row.
    std::vector<std::string> cells;
    /// Whether it starts with `#`. It may still be the header.
    bool isComment;
};

struct CsvTable {
    char separator;
    /// Without empty rows.
    std::vector<CsvRow> rows;

    /// A row as running text, as a title was meant.
    std::string textOf(const CsvRow& row) const;
};

CsvTable readCsv(std::string_view text);

bool looksNumeric(const std::string& cell);

/// Reads the numbers of one column, whose decimal mark is a point or a comma.
class CsvNumbers {
  public:
    struct Number {
        double value;
        /// What follows the number.
        std::string_view unit;
    };

    explicit CsvNumbers(char separator) : separator_(separator) {}

    /// Notes what a cell shows of the decimal mark. Call it for every cell before reading any.
    void learnFrom(std::string_view cell);
    /// Nothing if the cell does not start with a number. Throws if it could be read in two ways.
    std::optional<Number> read(std::string_view cell, std::size_t line) const;

  private:
    char separator_;
    char decimalMark_ = 0;
};

/// The seconds in "1:02:03.5", or since 1970 in "2025-03-01 12:00:05" or "01.03.2025 12:00".
std::optional<double> clockSeconds(const std::string& cell);

}  // namespace rekeysim::core
