#pragma once

#include "weir/Audit/Audit.h"
#include "weir/Graph/Pragmas.h"

#include <map>

namespace weir::audit {

inline Verdict honoured() { return {Verdict::Status::Honoured}; }
inline Verdict relaxed(std::string reason) { return {Verdict::Status::Relaxed, std::move(reason)}; }
inline Verdict ignored(std::string reason) { return {Verdict::Status::Ignored, std::move(reason)}; }
inline Verdict honouredIf(bool isShown, Verdict otherwise) {
  return isShown ? honoured() : std::move(otherwise);
}

/// The evidence on each pragma. One pragma may concern many objects, and the worst counts.
class Findings {
public:
  using Keys = std::initializer_list<std::string_view>;

  /// On the pragma itself, and on the options that merely spell out its request.
  void judge(const Pragma &pragma, const Verdict &verdict, Keys keys = {});
  void judgeOptions(const Pragma &pragma, const Verdict &verdict, Keys keys);
  /// What follows is about objects that the design no longer has. It counts only for the pragmas
  /// that have no other evidence.
  void turnToRemains();

  /// An empty key stands for the pragma itself.
  const Verdict *find(const Pragma &pragma, std::string_view key) const;

private:
  std::map<const Pragma *, std::map<std::string_view, Verdict>> found;
  std::set<const Pragma *> settled;
};

/// Each of these runs twice: on what the design has, and then on its `remains`.
void judgeControl(const Kernel &kernel, bool remains, Findings &findings);
void judgeStorage(const Kernel &kernel, const hardware::Netlist &netlist, bool remains,
                  Findings &findings);
void judgeOperators(const Kernel &kernel, Findings &findings);
void judgePorts(const Kernel &kernel, Findings &findings);

/// Whether the loads and stores of `memory` keep to the kind of RAM that has this name.
Verdict judgeStorageType(const Kernel &kernel, const Memory &memory, std::string_view type);
Verdict judgeLatency(const Kernel &kernel, const Memory &memory, const Pragma &pragma);

} // namespace weir::audit
