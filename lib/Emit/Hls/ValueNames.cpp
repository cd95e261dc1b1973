#include "ValueNames.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::hls {
namespace {

constexpr size_t longestName = 40;
constexpr unsigned mostSteps = 64;

bool isCast(const Op &op) {
  return op.is(Opcode::ZExt) || op.is(Opcode::SExt) || op.is(Opcode::Bitcast) ||
         (op.is(Opcode::Extract) && op.operands[1]->isZero());
}

std::string storageOf(const Op &op) {
  return op.memory != nullptr ? op.memory->name : op.channel != nullptr ? op.channel->name : "";
}

/// What a reader knows `op` as, or nothing. A short number stands for itself.
std::string wordFor(const Op &op) {
  if (op.is(Opcode::Constant)) {
    if (op.type.isFloat || op.value.getSignificantBits() > 16)
      return "";
    return op.value.isNegative() && op.width() > 8
               ? fmt::format("minus_{}", -op.value.getSExtValue())
               : std::to_string(op.value.getZExtValue());
  }
  if (!op.name.empty())
    return std::string(op.name);
  if (op.is(Opcode::Input))
    return op.port->name;
  if (op.is(Opcode::Index))
    return op.loop->info->indexName;
  return isCast(op) || op.is(Opcode::Pick) ? wordFor(*op.operands[0]) : storageOf(op);
}

/// "a_link_b", if both have a word.
std::string join(const Op &a, std::string_view link, const Op &b) {
  const std::string left = wordFor(a);
  const std::string right = wordFor(b);
  return left.empty() || right.empty() || a.is(Opcode::Constant)
             ? ""
             : fmt::format("{}_{}_{}", left, link, right);
}

/// The member of a port's struct that is just these bits.
std::string memberAt(const DataType &type, uint64_t offset, unsigned width) {
  for (const DataType::Field &field : type.fields)
    if (offset == field.bitOffset && width == field.type.bits && !field.name.empty())
      return field.name;
    else if (offset >= field.bitOffset && offset < field.bitOffset + field.type.bits &&
             field.type.kind == DataType::Kind::Struct)
      return memberAt(field.type, offset - field.bitOffset, width);
  return "";
}

std::string nameOfSlice(const Op &op) {
  const Op &whole = *op.operands[0];
  const std::string word = wordFor(whole);
  const std::optional<uint64_t> offset = op.operands[1]->asConstant();
  if (word.empty() || whole.is(Opcode::Constant))
    return "";
  if (!offset)
    return word + "_slice";
  const Port *port = whole.memory    ? whole.memory->port
                     : whole.channel ? whole.channel->port
                                     : whole.port;
  if (const std::string member = port ? memberAt(port->element, *offset, op.width()) : "";
      !member.empty())
    return word + '_' + member;
  const bool isTop = *offset + op.width() == whole.width();
  if (op.width() == 1)
    return isTop ? word + "_top_bit" : fmt::format("{}_bit{}", word, *offset);
  if (isTop || *offset == 0)
    return word + (isTop ? "_high" : "_low");
  return *offset % op.width() == 0 ? fmt::format("{}_part{}", word, *offset / op.width())
                                   : fmt::format("{}_from_bit{}", word, *offset);
}

std::string afterOperands(const Op &op, unsigned depth = 0) {
  if (op.is(Opcode::Load) || op.is(Opcode::Read))
    return storageOf(op) + "_word";
  if (op.is(Opcode::CanRead) || op.is(Opcode::CanWrite))
    return storageOf(op) + (op.is(Opcode::CanRead) ? "_has_word" : "_has_room");
  if (op.is(Opcode::Variable) && carriedOf(&op).next->is(Opcode::Select))
    if (const std::string word = wordFor(*carriedOf(&op).next->operands[1]);
        !word.empty() && carriedOf(&op).next->operands[2] == &op && !llvm::isDigit(word.front()))
      return word + "_held";
  if (op.operands.empty())
    return "";
  const Op &a = *op.operands.front();
  const Op &b = *op.operands.back();
  const auto testOf = [](const Op &test) {
    return test.name.empty() ? afterOperands(test, 1) : std::string(test.name);
  };
  switch (op.opcode) {
  case Opcode::Eq:
  case Opcode::FEq:
    return join(a, "is", b);
  case Opcode::ULt:
  case Opcode::SLt:
  case Opcode::FLt:
    return a.is(Opcode::Constant) ? join(b, "above", a) : join(a, "below", b);
  case Opcode::Add:
    if (!b.is(Opcode::Constant) || wordFor(a).empty() || b.value.getSignificantBits() > 16)
      return "";
    return fmt::format("{}_{}_{}", wordFor(a), b.value.isNegative() ? "minus" : "plus",
                       std::abs(b.value.getSExtValue()));
  case Opcode::Sub:
  case Opcode::FNeg:
    if (a.isZero() || op.is(Opcode::FNeg))
      return wordFor(b).empty() ? "" : "minus_" + wordFor(b);
    return join(a, "minus", b);
  case Opcode::Extract:
    return nameOfSlice(op);
  case Opcode::And:
    if (op.width() != 1 || depth != 0)
      return "";
    if (const std::string left = testOf(a), right = testOf(b); !left.empty() && !right.empty())
      return left + "_and_" + right;
    return "";
  default:
    return "";
  }
}

/// What `op` is to the value that it goes into.
std::string_view roleOf(const Op &op) {
  if (op.width() == 1)
    return "test";
  switch (op.is(Opcode::Reduce) ? op.combiner : op.opcode) {
  case Opcode::Variable:
    return "state";
  case Opcode::Add:
  case Opcode::FAdd:
    return "sum";
  case Opcode::Sub:
  case Opcode::FSub:
    return "difference";
  case Opcode::Mul:
  case Opcode::FMul:
    return "product";
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::FDiv:
    return "quotient";
  case Opcode::UMin:
  case Opcode::SMin:
  case Opcode::FMin:
    return "least";
  case Opcode::UMax:
  case Opcode::SMax:
  case Opcode::FMax:
    return "greatest";
  case Opcode::Select:
  case Opcode::Pick:
    return "option";
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
    return "shifted";
  case Opcode::Insert:
  case Opcode::Concat:
  case Opcode::Pack:
    return "word";
  default:
    return "bits";
  }
}

} // namespace

ValueNames::ValueNames(const Body &body) {
  walk(body.top, [&](const Op &op) {
    for (const Op *operand : op.operands)
      users.try_emplace(operand, &op);
    users.try_emplace(op.predicate, &op);
  });
  for (const Loop &loop : body.loops)
    for (const Carried &carried : loop.carried) {
      users.try_emplace(carried.next, carried.variable);
      users.try_emplace(carried.initial, carried.variable);
      if (carried.next && !carried.next->isLeaf() && carried.next->name == carried.variable->name)
        nextValues.insert(carried.next);
    }
}

std::string ValueNames::afterUse(const Op &op) const {
  const Op *value = &op;
  bool isSame = true;
  for (unsigned step = 0; step < mostSteps; ++step) {
    const Op *user = users.lookup(value);
    if (value->is(Opcode::Variable))
      user = users.lookup_or(carriedOf(value).result, user);
    if (user == nullptr)
      break;
    const std::string role(roleOf(op));
    const std::string storage = storageOf(*user);
    if (!storage.empty() && user->predicate == value)
      return !isSame ? storage + "_test" : (user->width() == 0 ? "writes_" : "reads_") + storage;
    if (!storage.empty() && llvm::is_contained(user->subscripts(), value))
      return fmt::format("{}_index{}", storage, isSame ? "" : '_' + role);
    if (!storage.empty())
      return fmt::format("{}_{}", storage, isSame ? "value" : role);
    if (user->is(Opcode::Loop))
      return user->loop->info->name + (user->predicate == value ? "_runs" : "_trips");
    isSame &= isCast(*user) || user->is(Opcode::Variable);
    if (!user->name.empty() && user->is(Opcode::Variable) && isSame)
      return fmt::format("{}_{}", user->name, carriedOf(user).next == value ? "next" : "start");
    if (!user->name.empty())
      return fmt::format("{}_{}", user->name, role);
    value = user;
  }
  return "";
}

std::string ValueNames::of(const Op &op) const {
  if (!op.name.empty())
    return std::string(op.name) + (nextValues.contains(&op) ? "_next" : "");
  if (std::string name = afterOperands(op);
      !name.empty() && (op.isEffect() || name.size() <= longestName))
    return name;
  const std::string name = afterUse(op);
  return name.empty() ? std::string(roleOf(op)) : name;
}

} // namespace weir::hls
