#pragma once

#include "weir/Audit/Audit.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>

namespace weir {

/// A number for each of `fitKeys`.
template <typename Number> struct ByFitKey : std::array<Number, 5> {
  enum Key : uint8_t { Cycles, Dsp, Lut, Ff, Bram };
};
inline constexpr std::array<std::string_view, 5> fitKeys{"cycles", "dsp", "lut", "ff", "bram"};

struct FitTarget : ByFitKey<std::optional<uint64_t>> {
  /// `Cycles` bounds what each further frame adds to a call. A frame is an iteration of the
  /// outermost loops whose length is set at run time, or else a whole call.
  bool isInterval = false;
};
using FitFigures = ByFitKey<uint64_t>;

/// What the search chose, and why.
struct FitResult {
  /// One line of the explanation.
  struct Decision {
    /// A loop, a port or the kernel.
    std::string subject;
    Location location;
    std::string text;
  };

  FitTarget target;
  /// The cycles from one frame to the next, if the target speaks of those.
  std::optional<uint64_t> interval;
  std::vector<Decision> decisions;
  /// What keeps the design from being faster, or empty.
  std::string limit;
  /// Of each design that was built, the source as written first. Empty if there was no search.
  std::vector<FitFigures> candidates;
  /// Directives that rebuild the design with no search.
  std::string directives;
  /// Set if the design misses `--fit`.
  std::optional<Diagnostic> miss;
  /// On the `performance` and `transform` pragmas, by their place in the kernel.
  std::map<size_t, Verdict> verdicts;
};

} // namespace weir
