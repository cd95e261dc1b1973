// An array that several nests use needs banks for the lanes of all, and each chooses among those.
#include "Space.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace weir::fit {
namespace {

using Access = NestModel::Access;

constexpr int mostRounds = 4;
/// One LUT chooses among this many more inputs.
constexpr double inputsALut = 3;
/// The address and the enable of a bank, for each further nest.
constexpr double lutsToShare = 3;
/// Options whose cycles differ by more than this factor are left to the front.
constexpr double farthestStep = 4;

/// The banks that an access needs in each dimension.
using Banks = llvm::SmallVector<uint64_t, 4>;

Banks banksOf(const NestModel &model, const Access &access, const Factors &lanes) {
  if (!access.pitches.empty())
    return {static_cast<uint64_t>(spreadOf(model, access, lanes).banks)};
  Banks banks;
  for (const auto [steps, size] : llvm::zip(access.steps, access.sizes)) {
    uint64_t span = 1;
    for (const auto [step, count] : llvm::zip(steps, lanes))
      span = std::max(span + (step == 0 ? 0 : count - 1),
                      count == 1 ? 1 : static_cast<uint64_t>(std::abs(step)) * count);
    banks.push_back(std::min(span, size));
  }
  return banks;
}

class Refiner {
public:
  Refiner(Structure &target, Plan &start, llvm::function_ref<Rank(const Plan &)> ranker)
      : structure(target), plan(start), rankOf(ranker), arraysOf(plan.picks.size()) {
    for (const auto [place, nest] : llvm::enumerate(structure.nests))
      for (const Nest::Form &form : llvm::ArrayRef(nest.forms).take_front())
        for (const Access &access : form.model.accesses)
          if (access.isShared && access.medium == Access::Medium::Banks &&
              (access.link < 0 || (nest.streams >> access.link & 1) == 0) &&
              arraysOf[place].insert(access.name).second)
            users[access.name].push_back(place);
    for (const std::string &name : llvm::make_first_range(users))
      bankLuts += lutsOf(name);
  }

  void run() {
    rank = settle(plan, bankLuts);
    bool hasMoved = true;
    for (int round = 0; round < mostRounds && std::exchange(hasMoved, false); ++round)
      for (size_t place = 0; place < plan.picks.size(); ++place)
        hasMoved |= improve(place);
    settle(plan, bankLuts);
  }

private:
  Rank settle(Plan &candidate, double luts) const {
    static_cast<Estimate &>(candidate) = structure.estimate(candidate.picks);
    candidate.cost.lut += luts;
    return rankOf(candidate);
  }

  void forEachUse(const std::string &name,
                  llvm::function_ref<void(size_t, const Access &, const Banks &)> visit) const {
    for (const size_t place : users.at(name)) {
      const Nest &nest = structure.nests[place];
      const Option &option = nest.options[plan.picks[place]];
      const NestModel &model = nest.forms[option.form].model;
      for (const Access &access : model.accesses)
        if (access.name == name && !option.lanes.empty())
          visit(place, access, banksOf(model, access, option.lanes));
    }
  }

  /// Those that serve all nests but `except`.
  Banks commonBanks(const std::string &name, size_t except = SIZE_MAX) const {
    Banks common;
    forEachUse(name, [&](size_t place, const Access &access, const Banks &own) {
      common.resize(own.size(), 1);
      for (const auto [all, banks, size] : llvm::zip(common, own, access.sizes))
        all = place == except ? all : std::min(std::lcm(all, banks), size);
    });
    return common;
  }

  double lutsOf(const std::string &name) const {
    const double banks = llvm::product_of(commonBanks(name), 1.0);
    double luts = 0;
    double width = 0;
    double accesses = 0;
    double stores = 0;
    forEachUse(name, [&](size_t, const Access &access, const Banks &own) {
      width = access.width;
      ++accesses;
      if (!access.isStore)
        luts += (banks - llvm::product_of(own, 1.0)) * width / inputsALut;
      else if (++stores > 1 || !access.isPort)
        luts += banks * width / 2;
    });
    return luts + (banks * accesses * lutsToShare);
  }

  /// Options with lanes that divide the banks of the other nests, or that those divide.
  std::vector<Option> agreeingOptions(size_t place) const {
    const Nest &nest = structure.nests[place];
    const Option &present = nest.options[plan.picks[place]];
    const NestModel &model = nest.forms[present.form].model;
    std::vector<std::set<uint32_t>> wanted(present.lanes.size());
    for (const Access &access : model.accesses)
      if (arraysOf[place].contains(access.name))
        for (const auto [steps, banks] : llvm::zip(access.steps, commonBanks(access.name, place)))
          for (const auto [step, factors] : llvm::zip(steps, wanted))
            for (uint64_t factor = 1; step != 0 && factor <= 4 * banks; ++factor)
              if (banks % factor == 0 || factor % banks == 0)
                factors.insert(static_cast<uint32_t>(factor));
    std::set<Factors> tried;
    for (const auto [level, factors] : llvm::enumerate(wanted))
      for (const uint32_t factor : factors)
        for (size_t other = 0; other < wanted.size(); ++other) {
          // Another loop takes or gives the difference.
          Factors lanes = present.lanes;
          const uint64_t rest = uint64_t{lanes[other]} * lanes[level] / factor;
          lanes[other] = static_cast<uint32_t>(std::clamp<uint64_t>(rest, 1, UINT32_MAX));
          lanes[level] = factor;
          if (model.levels[level].takes(factor) && model.levels[other].takes(lanes[other]))
            tried.insert(lanes);
        }
    std::vector<Option> options;
    for (const Factors &lanes : tried)
      if (auto option = optionOf(model, present.form, lanes)) {
        if (const auto found = nest.surprises.find({option->form, option->widened});
            found != nest.surprises.end())
          option->scale(found->second);
        option->scale(nest.bias);
        options.push_back(std::move(*option));
      }
    return options;
  }

  bool improve(size_t place) {
    Nest &nest = structure.nests[place];
    const unsigned first = plan.picks[place];
    if (nest.options[first].lanes.empty())
      return false;
    const size_t listed = nest.options.size();
    for (Option &option : agreeingOptions(place))
      // A listed option may know more, from having been built.
      if (llvm::none_of(nest.options, [&](const Option &known) {
            return known.form == option.form && known.lanes == option.lanes;
          }))
        nest.options.push_back(std::move(option));
    const auto ownLuts = [&] {
      double luts = 0;
      for (const std::string &name : arraysOf[place])
        luts += lutsOf(name);
      return luts;
    };
    const double others = bankLuts - ownLuts();
    const double cycles = nest.cyclesOf(nest.options[first]);
    const double whole = structure.estimate(plan.picks).cycles;
    unsigned best = first;
    for (const auto [pick, option] : llvm::enumerate(nest.options)) {
      const double own = nest.cyclesOf(option);
      if (!nest.allows(option) || option.excess > std::max(nest.options[first].excess, 1.0) ||
          own * farthestStep < cycles || own > std::max(cycles * farthestStep, whole / 8))
        continue;
      plan.picks[place] = static_cast<unsigned>(pick);
      const double luts = others + ownLuts();
      if (const Rank candidate = settle(plan, luts); candidate < rank) {
        rank = candidate;
        bankLuts = luts;
        best = plan.picks[place];
      }
    }
    if (best >= listed)
      std::swap(nest.options[listed], nest.options[best]);
    nest.options.resize(listed + (best >= listed ? 1 : 0));
    plan.picks[place] = std::min(best, static_cast<unsigned>(listed));
    return best != first;
  }

  Structure &structure;
  Plan &plan;
  llvm::function_ref<Rank(const Plan &)> rankOf;
  /// The arrays in banks that each nest shares, by name, and the nests that use each.
  std::vector<std::set<std::string>> arraysOf;
  std::map<std::string, std::vector<size_t>> users;
  double bankLuts = 0;
  Rank rank;
};

} // namespace

void refine(Structure &structure, Plan &plan, llvm::function_ref<Rank(const Plan &)> rankOf) {
  Refiner(structure, plan, rankOf).run();
}

} // namespace weir::fit
