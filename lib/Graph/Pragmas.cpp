#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace weir {
namespace {

struct StorageKind {
  std::string_view name;
  RamPorts ports;
};

/// In the order of `StorageType`. A ROM that is written all the same keeps one port for that.
constexpr StorageKind storageKinds[] = {
    {"", {2, 2, 2}},       {"ram_1p", {1, 1, 1}},  {"ram_1wnr", {2, 2, 1}},
    {"ram_2p", {2, 2, 1}}, {"ram_s2p", {2, 1, 1}}, {"ram_t2p", {2, 2, 2}},
    {"rom_1p", {1, 1, 1}}, {"rom_2p", {2, 2, 1}},  {"rom_np", {2, 2, 1}}};

} // namespace

void attach(Pragmas &list, llvm::ArrayRef<const Pragma *> more) {
  for (const Pragma *pragma : more)
    if (!llvm::is_contained(list, pragma))
      list.push_back(pragma);
}

const Pragma *findPragma(const Pragmas &list, std::string_view name) {
  for (const Pragma *pragma : llvm::reverse(list))
    if (pragma->name == name)
      return pragma;
  return nullptr;
}

std::string wordOf(const Pragma &pragma, std::string_view key) {
  const Pragma::Option *option = pragma.find(key);
  return option ? llvm::StringRef(option->value).lower() : "";
}

std::optional<uint64_t> numberOf(const Pragma &pragma, std::string_view key) {
  uint64_t number = 0;
  if (llvm::StringRef(wordOf(pragma, key)).getAsInteger(0, number))
    return std::nullopt;
  return number;
}

Binding bindingOf(const Pragma &pragma) {
  // For a pragma that says only what the memory is made of: every kind of RAM can be this.
  constexpr const char *usualType = "ram_2p";
  const std::string given = wordOf(pragma, "impl");
  const std::string implementation = given == "auto"          ? ""
                                     : given == "block"       ? "bram"
                                     : given == "distributed" ? "lutram"
                                                              : given;
  if (pragma.name == "bind_storage") {
    const std::string type = wordOf(pragma, "type");
    return {type.empty() && implementation.ends_with("ram") ? usualType : type, implementation};
  }
  const std::string core = wordOf(pragma, "core");
  if (core == "xpm_memory")
    return {usualType, implementation};
  if (!core.starts_with("ram_") && !core.starts_with("rom_"))
    return {};
  const size_t end = core.find('_', 4);
  return {core.substr(0, end), end == std::string::npos ? "" : core.substr(end + 1)};
}

std::string_view nameOf(StorageType type) { return storageKinds[static_cast<size_t>(type)].name; }

StorageType storageTypeNamed(std::string_view name) {
  const auto *found = std::ranges::find(storageKinds, name, &StorageKind::name);
  return found == std::end(storageKinds) ? StorageType::Automatic
                                         : static_cast<StorageType>(found - storageKinds);
}

std::optional<RamPorts> ramPortsOf(const Memory &memory) {
  if (memory.isRegisters() || (memory.role == Memory::Role::Rom && memory.port == nullptr))
    return std::nullopt;
  if (memory.port != nullptr && memory.port->protocol != Protocol::Memory)
    return RamPorts{1, 1, 1};
  return storageKinds[static_cast<size_t>(memory.storage)].ports;
}

} // namespace weir
