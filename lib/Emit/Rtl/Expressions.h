#pragma once

#include "Hierarchy.h"

#include <llvm/ADT/StringMap.h>

namespace weir::rtl {

/// Vivado refuses a loop with more trips, or drops the `initial` block that holds it.
constexpr uint64_t vivadoLoopLimit = 65536;

using namespace hardware;

/// A sum of Verilog integers, each times a factor.
struct Index {
  int64_t constant = 0;
  std::vector<std::pair<std::string, int64_t>> terms;

  void add(const Index &other, int64_t factor);
  std::string str() const;
};

/// What each lane's index stands for where an expression is printed.
using Scope = std::map<const Lane *, Index>;

/// Decides which nets get a name, and prints the others within their users.
///
/// A net with lanes is one packed vector, instance 0 lowest, and is computed by a procedural
/// loop. Synthesis unrolls that as it would a `generate` loop, but Verilator need not.
class Expressions {
public:
  Expressions(const Netlist &source, const Hierarchy &hierarchy);

  /// Names the nets of one module, afresh. A draft has numbers for names, so that the texts of
  /// equal modules are equal.
  void enter(const Part &part, bool isDraft);

  bool isLive(const Net &net) const { return live[net.id]; }
  /// Empty for a net that is printed within its users. A parameter is a net of no netlist.
  const std::string &nameOf(const Net &net) const {
    return net.owner != nullptr ? names[net.id] : net.name;
  }
  /// A legal identifier that nothing else has.
  std::string claim(std::string_view wanted);

  /// Each lane stands for its own loop variable.
  Scope scopeOf(const Lanes &lanes);
  /// "for (int pe = 0; pe < 8; pe++)"
  std::string loopOver(const Lane *lane, std::string_view counterType = "int");
  /// The row-major instance number.
  static Index instanceIn(const Lanes &lanes, const Scope &scope);

  /// One instance of the net, and the logic that computes it whether or not it has a name.
  std::string use(Bits net, const Scope &scope) const { return term(*net, scope).text; }
  std::string define(const Net &net, const Scope &scope) const { return formula(net, scope).text; }
  /// Some bits of one instance of a named net.
  std::string part(const Net &net, const Scope &scope, const Index &offset, unsigned width) const;

private:
  struct Text {
    std::string text;
    /// Whether it needs parentheses as an operand.
    bool isCompound = false;
  };
  /// Bits of a named vector.
  struct Place {
    const Net *vector = nullptr;
    Index offset;
  };

  void chooseNamed();
  Text term(const Net &net, const Scope &scope) const;
  Text formula(const Net &net, const Scope &scope) const;
  Text arithmetic(const Net &net, const Scope &scope) const;
  std::string operand(Bits net, const Scope &scope) const;
  std::string unsignedOperand(Bits net, const Scope &scope) const;
  std::optional<Place> placeOf(const Net &net, const Scope &scope) const;
  std::string select(const Place &place, unsigned width) const;
  Index indexOf(const Net &known, const Scope &scope) const;
  Scope picked(const Net &pick, Scope scope) const;

  const Netlist &netlist;
  const std::vector<bool> &live;
  std::vector<bool> isNamed;
  bool numbersNames = false;
  std::vector<std::string> names;
  /// How many suffixes each name has used up.
  llvm::StringMap<unsigned> taken;
  std::map<const Lane *, std::string> counters;
};

std::string literal(const llvm::APInt &value);
/// "[7:0] ", or nothing for one bit.
std::string rangeOf(uint64_t bits);

/// Indented lines, wrapped at spaces.
class Lines {
public:
  void add(std::string_view code, std::string_view comment = {});
  /// Neither indented nor wrapped, for directives and strings.
  void verbatim(std::string_view line);
  void open(std::string_view code);
  void close(std::string_view code = "end");

  std::string text;
  bool hasComments = true;

private:
  unsigned depth = 0;
};

} // namespace weir::rtl
