#pragma once

#include "Settings.h"
#include "weir/Flow/Compile.h"

namespace weir::project {

/// The files of `syn/report/`, by path within the solution.
Files synthesisReports(const Compiled &compiled, const Settings &settings);

/// `TOP_cosim.rpt`, from the cycles that each call took.
std::string cosimulationReport(bool hasPassed, const std::vector<uint64_t> &cycles);

/// The first lines of a report in text.
std::string reportHeading(const std::string &title);

} // namespace weir::project
