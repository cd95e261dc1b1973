#include "Plan.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

namespace weir {
namespace {

using Edges = std::vector<std::pair<unsigned, unsigned>>;

/// Adds the waits that are not on links: for an earlier task, and for a region to start or end.
/// The latter matter only if the process that runs the region can be waited for meanwhile.
void addOrderings(const Traffic &traffic, Edges &edges) {
  std::vector<Traffic::Process> processes = traffic.processes;
  for (const Traffic::Link &link : traffic.links)
    // A FIFO within one process makes no other process wait for it.
    if (!link.isOpening && link.writer.process != link.reader.process)
      rates::connect(processes, link.writer.process, link.reader.process);
  for (unsigned id = 1; id < processes.size(); ++id)
    for (const unsigned earlier : processes[id].after) {
      edges.emplace_back(earlier, id);
      rates::connect(processes, earlier, id);
    }
  for (unsigned id = 1; id < processes.size(); ++id)
    if (processes[processes[id].parent].isConnected)
      edges.emplace_back(processes[id].parent, id);
}

/// The biconnected components of an undirected graph, as classes of edges. Each edge outside a
/// spanning forest closes a cycle with the tree path between its ends.
llvm::IntEqClasses findBiconnected(size_t nodes, const Edges &edges) {
  std::vector<std::vector<unsigned>> treeEdges(nodes);
  std::vector<unsigned> closing;
  llvm::IntEqClasses trees(nodes);
  for (const auto &[index, edge] : llvm::enumerate(edges)) {
    if (trees.findLeader(edge.first) == trees.findLeader(edge.second)) {
      closing.push_back(index);
      continue;
    }
    trees.join(edge.first, edge.second);
    treeEdges[edge.first].push_back(index);
    treeEdges[edge.second].push_back(index);
  }

  const auto across = [&](unsigned edge, unsigned node) {
    return edges[edge].first == node ? edges[edge].second : edges[edge].first;
  };
  std::vector<unsigned> upward(nodes, edges.size());
  std::vector<unsigned> levels(nodes);
  llvm::SmallVector<unsigned> pending;
  for (unsigned node = 0; node < nodes; ++node)
    if (trees.findLeader(node) == node)
      pending.push_back(node);
  while (!pending.empty()) {
    const unsigned node = pending.pop_back_val();
    for (const unsigned edge : treeEdges[node])
      if (const unsigned child = across(edge, node); edge != upward[node]) {
        upward[child] = edge;
        levels[child] = levels[node] + 1;
        pending.push_back(child);
      }
  }

  llvm::IntEqClasses components(edges.size());
  for (const unsigned edge : closing)
    for (auto [a, b] = edges[edge]; a != b;) {
      unsigned &deeper = levels[a] > levels[b] ? a : b;
      components.join(edge, upward[deeper]);
      deeper = across(upward[deeper], deeper);
    }
  return components;
}

} // namespace

std::vector<Reconvergence> findReconvergentPaths(const Traffic &traffic) {
  Edges edges;
  std::vector<unsigned> links;
  for (const auto &[index, link] : llvm::enumerate(traffic.links))
    if (!link.isOpening) {
      edges.emplace_back(link.writer.process, link.reader.process);
      links.push_back(index);
    }
  addOrderings(traffic, edges);
  const llvm::IntEqClasses components = findBiconnected(traffic.processes.size(), edges);
  llvm::MapVector<unsigned, std::vector<unsigned>> members;
  for (unsigned edge = 0; edge < edges.size(); ++edge)
    members[components.findLeader(edge)].push_back(edge);

  std::vector<Reconvergence> found;
  for (const std::vector<unsigned> &component : llvm::make_second_range(members)) {
    Reconvergence paths;
    std::set<unsigned> processes;
    for (const unsigned edge : component) {
      processes.insert({edges[edge].first, edges[edge].second});
      if (edge < links.size()) {
        paths.links.push_back(links[edge]);
        paths.certainty = std::max(paths.certainty, traffic.links[links[edge]].certainty());
      }
    }
    paths.processes = processes.size();
    if (!paths.links.empty() && (component.size() > 1 || processes.size() == 1))
      found.push_back(std::move(paths));
  }
  return found;
}

} // namespace weir
