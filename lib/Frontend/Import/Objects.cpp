#include "Objects.h"

#include "Opcodes.h"
#include "weir/Graph/Arguments.h"

#include <fmt/format.h>
#include <llvm/IR/DebugInfo.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

constexpr uint64_t maxStreamsInArray = 1 << 16;
/// Offsets are worked out in 32 bits.
constexpr uint64_t maxObjectBytes = 1 << 30;

bool isIdentifier(llvm::StringRef name) {
  return !name.empty() && llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

} // namespace

std::string UniqueNames::claim(const std::string &wanted) {
  std::string name = wanted;
  while (!repeats.try_emplace(name, 0).second)
    name = fmt::format("{}_{}", wanted, ++repeats[wanted]);
  return name;
}

Object &Objects::add(llvm::Value &storage, Object object) {
  object.storage = &storage;
  object.number = objects.size();
  return *(known[&storage] = &objects.emplace_back(std::move(object)));
}

Object &Objects::objectOf(llvm::Value &storage, const llvm::Instruction &user) {
  if (Object *object = find(storage))
    return *object;
  Program &program = lifting.program;
  const Variable *variable = program.variableOf(storage);
  const auto *global = dyn_cast<llvm::GlobalVariable>(&storage);
  auto *local = dyn_cast<llvm::AllocaInst>(&storage);
  if (global && !global->hasInitializer())
    program.refuse(user, "undefined-variable",
                   fmt::format("'{}' is declared, but no source defines it",
                               variable ? variable->name : global->getName().str()),
                   "add the source that defines it, or pass it as an argument");
  if (local && local->isArrayAllocation())
    program.refuse(*local, "variable-length-array", "the size of this array is set at run time",
                   "declare it with its largest size");

  Object object{.shape = program.shapeOf(storage), .location = program.locate(user)};
  if (variable && !variable->name.empty()) {
    object.name = variable->name;
    object.location = variable->location;
  } else if (local && !llvm::findDVRDeclares(local).empty()) {
    object.name = llvm::findDVRDeclares(local).front()->getVariable()->getName();
  }
  if (object.name.empty())
    object.name = global ? "table" : "temporary";
  if (object.shape->bytes > maxObjectBytes)
    fail(error("size-limit", object.location,
               fmt::format("'{}' takes {}; the limit is {}", object.name,
                           formatBytes(object.shape->bytes), formatBytes(maxObjectBytes)))
             .help("keep it outside the kernel, behind an m_axi port"));
  if (global && !global->getInitializer()->isNullValue())
    lifting.budget.checkBytes(
        (2.0 * object.shape->bytes) + (16.0 * object.shape->leaves()), object.location,
        fmt::format("holding the contents of '{}'", object.name), "make the table smaller");
  return add(storage, std::move(object));
}

Object &Objects::addPort(llvm::Value &storage, Port &port, llvm::ArrayRef<uint64_t> dimensions,
                         const Shape &element) {
  const Shape *shape = &element;
  for (const uint64_t size : llvm::reverse(dimensions))
    shape = lifting.program.shapes.array(shape, size);
  return add(storage, {.shape = shape,
                       .name = argumentName(port),
                       .location = port.location,
                       .port = &port,
                       .word = &element});
}

Objects::Path Objects::pathTo(const Object &object, uint64_t key) {
  Path path{object.shape, object.name};
  while (!path.leaf->isLeaf() && path.leaf != object.word) {
    const Shape &shape = *path.leaf;
    if (shape.is(Shape::Kind::Array)) {
      path.arrays.push_back(&shape);
      path.leaf = shape.element;
      continue;
    }
    const Shape::Field &field = *shape.fieldAt(key);
    const llvm::StringRef name = llvm::StringRef(field.name).rtrim("()");
    if (shape.fields.size() > 1 && isIdentifier(name))
      path.name += "_" + name.str();
    key -= field.byteOffset;
    path.leaf = field.shape;
  }
  return path;
}

std::vector<uint64_t> Objects::stridesOf(const Object &object, uint64_t key) {
  std::vector<uint64_t> strides;
  for (const Shape *array : pathTo(object, key).arrays) {
    for (uint64_t &stride : strides)
      stride *= array->count;
    strides.push_back(1);
  }
  return strides;
}

Table Objects::readContents(const llvm::GlobalVariable &global, const Path &path, uint64_t key) {
  const llvm::DataLayout &layout = global.getDataLayout();
  std::vector<uint8_t> bytes(layout.getTypeAllocSize(global.getValueType()));
  writeBytes(*global.getInitializer(), bytes.data(), layout,
             [&](const llvm::Constant &pointer) -> int64_t {
               const StaticPlace place = placeOf(const_cast<llvm::Constant *>(&pointer), layout);
               if (!path.leaf->is(Shape::Kind::Pointer) ||
                   !llvm::isa<llvm::GlobalVariable>(place.root))
                 return 0;
               return objectOf(*place.root, lifting.top.front().back()).address() + place.offset;
             });
  std::vector<uint64_t> offsets = {key};
  for (const Shape *array : path.arrays) {
    std::vector<uint64_t> inner;
    for (const uint64_t offset : offsets)
      for (uint64_t i = 0; i < array->count; ++i)
        inner.push_back(offset + (i * array->element->bytes));
    offsets = std::move(inner);
  }
  Table table(path.leaf->bits, offsets.size());
  for (auto [index, offset] : llvm::enumerate(offsets))
    table.set(index, readBits(&bytes[offset], path.leaf->bits));
  return table;
}

Memory &Objects::memoryAt(Object &object, uint64_t key) {
  Memory *&slot = object.memories[key];
  if (slot)
    return *slot;
  const Path path = pathTo(object, key);
  Memory &memory = *(slot = &kernel.memories.emplace_back());
  memory.name = names.claim(path.name);
  memory.location = object.location;
  memory.element = path.leaf->wordType();
  memory.isSigned = path.leaf->isSigned;
  memory.port = object.port;
  for (const Shape *array : path.arrays)
    memory.dimensions.push_back({array->count});
  const auto *global = dyn_cast<llvm::GlobalVariable>(object.storage);
  if (!global || object.port)
    return memory;
  memory.isStatic = !global->isConstant();
  if (global->isConstant())
    memory.role = Memory::Role::Rom;
  if (!global->getInitializer()->isNullValue())
    memory.contents = readContents(*global, path, key);
  return memory;
}

Channel &Objects::channelAt(Object &object, uint64_t key) {
  Channel *&slot = object.channels[key];
  if (slot)
    return *slot;
  const Path path = pathTo(object, key);
  const Shape *word = object.port ? path.leaf->element
                                  : lifting.program.shapes.pack(path.leaf->element, Packing::Bit);
  const auto create = [&](const std::string &name) {
    Channel &channel = kernel.channels.emplace_back();
    channel.name = names.claim(name);
    channel.location = object.location;
    channel.element = word->wordType();
    channel.port = object.port;
    channel.isDeclared = true;
    channel.isStatic = !object.port && llvm::isa<llvm::GlobalVariable>(object.storage);
    if (path.leaf->count != 0)
      channel.requestedDepth = path.leaf->count;
    words[&channel] = word;
    return &channel;
  };
  slot = create(path.name);
  uint64_t members = path.arrays.empty() ? 0 : 1;
  for (const Shape *array : path.arrays)
    members *= array->count;
  if (members > maxStreamsInArray)
    fail(error("size-limit", object.location,
               fmt::format("'{}' has {} streams; the limit is {}", object.name, members,
                           maxStreamsInArray))
             .help("use fewer, wider streams"));
  for (uint64_t i = 0; i < members; ++i)
    slot->members.push_back(create(fmt::format("{}_{}", slot->name, i)));
  return *slot;
}

} // namespace weir::frontend
