#pragma once

#include "weir/Graph/Interpreter.h"

namespace weir::verify {

struct NpyType {
  char kind;
  unsigned bytes;
};

bool isNpy(llvm::StringRef path);
std::string npyHeader(NpyType type, const std::vector<uint64_t> &shape);
/// Little-endian.
void appendBytes(std::string &bytes, uint64_t word, unsigned count);

/// One `--save PORT=FILE`.
struct SaveRequest {
  const Port *port;
  std::string path;
};

/// Fails with `ExitCode::Usage`, so that a bad request costs no simulation.
std::vector<SaveRequest> readSaveRequests(const std::vector<std::string> &words,
                                          const Kernel &kernel);

/// Writes what the port gave in all the calls, in a form that `--set` reads.
void save(const SaveRequest &request, const std::vector<PortData> &calls);

} // namespace weir::verify
