#include <iostream>

#include "rekeysim/embedded/simulation.h"

// Answers the plans on standard input, as docs/reference/run-plans.md describes.
int main() {
    std::ios::sync_with_stdio(false);
    while (const auto lines = rekeysim::embedded::readPlanLines(std::cin)) {
        std::cout << rekeysim::embedded::joinFields(rekeysim::embedded::simulate(*lines)) << '\n'
                  << std::flush;
    }
    return 0;
}
