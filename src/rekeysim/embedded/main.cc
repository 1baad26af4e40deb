#include <iostream>

#include "rekeysim/embedded/simulation.h"

// Answers the plans on standard input, each with one line, until it closes. plan.h has their format.
int main() {
    std::ios::sync_with_stdio(false);
    while (const auto lines = rekeysim::embedded::readPlanLines(std::cin)) {
        std::cout << rekeysim::embedded::joinFields(rekeysim::embedded::simulate(*lines)) << '\n'
                  << std::flush;
    }
    return 0;
}
