// `#pragma HLS alias`. Ports that may reach the same words keep the order of their accesses, as
// volatile ones do, unless the pragma's distances prove that they stay apart.
#include "Alias.h"

#include "Pragmas.h"
#include "weir/Graph/Fence.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::frontend {
namespace {

/// Where each of `count` ports points, in elements; empty if the pragma does not say.
std::vector<int64_t> offsetsOf(const Pragma &pragma, size_t count) {
  std::vector<int64_t> offsets;
  if (const std::optional<uint64_t> distance = numberOf(pragma, "distance"))
    for (size_t index = 0; index < count; ++index)
      offsets.push_back(static_cast<int64_t>(index * *distance));
  const std::string list = wordOf(pragma, "offset");
  for (const llvm::StringRef text : llvm::split(list, ','))
    if (int64_t offset = 0; !text.getAsInteger(text.starts_with("0x") ? 0 : 10, offset))
      offsets.push_back(offset);
  return offsets.size() == count ? offsets : std::vector<int64_t>();
}

/// The elements that the kernel may reach through a port, if they are bounded.
Range reachOf(const Kernel &kernel, const Memory &memory) {
  if (memory.elements() != 0)
    return Interval{0, memory.elements() - 1};
  Range reach = Interval{0, 0};
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.isAccess() || op.memory != &memory || !reach)
      return;
    const Range own =
        op.subscripts().size() == 1 ? op.subscripts().front()->unsignedRange() : Range();
    reach = own && own->high <= INT32_MAX ? Range(Interval{0, std::max(reach->high, own->high)})
                                          : Range();
  });
  return reach;
}

bool stayApart(const Kernel &kernel, const Pragma &pragma) {
  std::vector<const Port *> ports;
  for (const llvm::StringRef name : llvm::split(pragma.find("ports")->value, ','))
    ports.push_back(&*std::ranges::find(kernel.ports, name.str(), &Port::name));
  const std::vector<int64_t> offsets = offsetsOf(pragma, ports.size());
  for (size_t b = 1; b < ports.size(); ++b)
    for (size_t a = 0; a < b; ++a) {
      if (!ports[a]->isWritten && !ports[b]->isWritten)
        continue;
      const Range first = reachOf(kernel, *ports[a]->memory);
      const Range second = reachOf(kernel, *ports[b]->memory);
      if (offsets.empty() || !first || !second ||
          ports[a]->element.bytes != ports[b]->element.bytes ||
          (offsets[a] + first->high >= offsets[b] && offsets[b] + second->high >= offsets[a]))
        return false;
    }
  return true;
}

/// Nothing orders the accesses of tasks that run side by side, unless the source does with fences.
void refuseConcurrentUse(const Kernel &kernel, unsigned group) {
  walk(kernel.body->top, [&](const Op &region) {
    std::vector<std::pair<const Task *, const Op *>> accesses;
    for (const Task *task : region.tasks)
      walk(task->body, [&](const Op &op) {
        if (!op.isAccess() || !op.memory->port || op.memory->port->aliasGroup != group)
          return;
        for (const auto &[other, earlier] : accesses)
          if (other != task && earlier->memory != op.memory &&
              !(isFenced(op) && isFenced(*earlier)) &&
              (op.is(Opcode::Store) || earlier->is(Opcode::Store)))
            fail(error("alias-between-tasks", op.location,
                       fmt::format(
                           "'{}' may be the same memory as '{}', which another task uses meanwhile",
                           op.memory->port->name, earlier->memory->port->name))
                     .note(earlier->location, "the other access is here")
                     .help("use both ports in one task, bound their subscripts by the pragma's "
                           "distance, or order the tasks with a stream and hls::fence"));
        accesses.emplace_back(task, &op);
      });
  });
}

std::set<std::string> aliasedNames(Lifting &lifting) {
  std::set<std::string> names;
  for (llvm::CallInst *call : findMarkers(lifting.top, Marker::Pragma))
    if (const PragmaUse use(lifting.program, *call); use.is("alias") && use.scope() == TopScope)
      for (const std::string list = use.source.word("ports");
           const llvm::StringRef name : llvm::split(list, ','))
        names.insert(name.str());
  return names;
}

} // namespace

bool isAliased(Lifting &lifting, unsigned argument) {
  return aliasedNames(lifting).contains(lifting.signature.parameters[argument].name);
}

std::set<std::string> orderAliasedAccesses(Lifting &lifting) {
  const std::set<std::string> names = aliasedNames(lifting);
  std::set<std::string> ordered = names;
  for (const auto [parameter, storage] :
       llvm::zip(lifting.signature.parameters, lifting.portStorage)) {
    if (!storage || !names.contains(parameter.name))
      continue;
    for (llvm::Instruction *access : accessesOf(*storage)) {
      if (access->isVolatile())
        ordered.erase(parameter.name);
      if (auto *load = llvm::dyn_cast<llvm::LoadInst>(access))
        load->setVolatile(true);
      else if (auto *store = llvm::dyn_cast<llvm::StoreInst>(access))
        store->setVolatile(true);
    }
  }
  return ordered;
}

void finishAliases(Kernel &kernel, const std::set<std::string> &ordered) {
  for (const Pragma *pragma : kernel.topPragmas) {
    if (pragma->name != "alias")
      continue;
    const std::string first = llvm::StringRef(pragma->find("ports")->value).split(',').first.str();
    const unsigned group = std::ranges::find(kernel.ports, first, &Port::name)->aliasGroup;
    const auto members = llvm::make_filter_range(
        kernel.ports, [&](const Port &port) { return port.aliasGroup == group; });
    // Where pragmas share a port, the group has pairs whose distance none of them gives.
    const bool isWhole = std::distance(members.begin(), members.end()) ==
                         llvm::count(pragma->find("ports")->value, ',') + 1;
    const bool isApart = isWhole && stayApart(kernel, *pragma);
    for (Port &port : members) {
      attach(port.pragmas, pragma);
      port.isVolatile &= !(isApart && ordered.contains(port.name)) ||
                         (port.memory && findPragma(port.memory->pragmas, "fence"));
    }
    if (!isApart)
      refuseConcurrentUse(kernel, group);
  }
}

} // namespace weir::frontend
