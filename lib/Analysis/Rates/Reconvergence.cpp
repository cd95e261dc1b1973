#include "weir/Analysis/Rates.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using Edges = std::vector<std::pair<unsigned, unsigned>>;

/// The pairs of processes of which one can hold up the other.
Edges findWaits(const Traffic &traffic) {
  Edges edges;
  std::vector<bool> hasLink(traffic.processes.size());
  for (const Traffic::Link &link : traffic.links)
    if (!link.isOpening) {
      edges.emplace_back(link.writer.process, link.reader.process);
      hasLink[link.writer.process] = hasLink[link.reader.process] = true;
    }
  for (unsigned id = 1; id < traffic.processes.size(); ++id) {
    const Traffic::Process &process = traffic.processes[id];
    for (const unsigned earlier : process.after)
      edges.emplace_back(earlier, id);
    if (hasLink[process.parent] || traffic.processes[process.parent].regions > 1)
      edges.emplace_back(process.parent, id);
  }
  return edges;
}

/// Each edge outside a spanning forest closes a ring with the tree path between its ends.
llvm::IntEqClasses joinRings(size_t nodes, const Edges &edges) {
  std::vector<std::vector<unsigned>> neighbours(nodes);
  Edges closing;
  llvm::IntEqClasses trees(nodes);
  for (const auto &[a, b] : edges) {
    if (trees.findLeader(a) == trees.findLeader(b)) {
      closing.emplace_back(a, b);
      continue;
    }
    trees.join(a, b);
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }

  std::vector<unsigned> parents(nodes);
  std::vector<unsigned> levels(nodes);
  llvm::SmallVector<unsigned> pending;
  for (unsigned node = 0; node < nodes; ++node)
    if (trees.findLeader(node) == node)
      pending.push_back(parents[node] = node);
  while (!pending.empty()) {
    const unsigned node = pending.pop_back_val();
    for (const unsigned child : neighbours[node])
      if (child != parents[node]) {
        parents[child] = node;
        levels[child] = levels[node] + 1;
        pending.push_back(child);
      }
  }

  llvm::IntEqClasses rings(nodes);
  for (auto [a, b] : closing)
    while (a != b) {
      unsigned &deeper = levels[a] > levels[b] ? a : b;
      rings.join(deeper, parents[deeper]);
      deeper = parents[deeper];
    }
  return rings;
}

} // namespace

std::vector<std::optional<Certainty>> findReconvergence(const Traffic &traffic) {
  const llvm::IntEqClasses rings = joinRings(traffic.processes.size(), findWaits(traffic));
  auto ringOf = [&](const Traffic::Link &link) -> std::optional<unsigned> {
    const unsigned ring = rings.findLeader(link.writer.process);
    if (link.isOpening || ring != rings.findLeader(link.reader.process))
      return std::nullopt;
    return ring;
  };
  std::vector<Certainty> least(traffic.processes.size());
  for (const Traffic::Link &link : traffic.links)
    if (const auto ring = ringOf(link))
      least[*ring] = std::max(least[*ring], link.certainty());
  std::vector<std::optional<Certainty>> result;
  for (const Traffic::Link &link : traffic.links) {
    const auto ring = ringOf(link);
    result.push_back(ring ? std::optional(least[*ring]) : std::nullopt);
  }
  return result;
}

} // namespace weir
