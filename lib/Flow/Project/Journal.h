#pragma once

#include "Settings.h"

namespace weir::project {

/// The commands that set up a project or a solution. They are saved in its folder, since one
/// script may set it up and another build it.
class Journal {
public:
  Journal(fs::path place, Level kind);
  static bool isIn(const fs::path &folder, Level level);

  /// A script that names sources sets its project up anew, and one that names a part its solution.
  void add(Call call);
  void forgetEarlierRuns() { earlier.clear(); }
  /// Those of earlier runs that still count, then this run's.
  std::vector<Call> calls() const;
  void save() const;

  fs::path folder;

private:
  Level level;
  std::vector<Call> earlier;
  std::vector<Call> given;
};

} // namespace weir::project
