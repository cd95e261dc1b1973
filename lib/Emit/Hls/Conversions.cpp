// Between the graph's bit vectors and the C++ types of ports, and between integers and floats.

#include "Unit.h"

#include "weir/Graph/Arguments.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::hls {
namespace {

using Kind = DataType::Kind;

/// The last identifier before any template arguments: "axis" for "hls::axis<int, 0, 0, 0>".
std::string shortNameOf(const DataType &type) {
  const llvm::StringRef name = llvm::StringRef(type.spelling).split('<').first;
  return name.substr(name.find_last_of(": ") + 1).str();
}

/// The spelling of a type where a variable may have its name.
std::string unhidden(const DataType &type) {
  const bool isUsersName = shortNameOf(type) == type.spelling && !type.spelling.starts_with('_');
  return isUsersName ? "::" + type.spelling : type.spelling;
}

using FieldVisitor =
    llvm::function_ref<void(const DataType &, const std::string &object, const Expr &bits)>;

std::string memberOf(const std::string &object, const std::string &field) {
  if (field == rawBytesField)
    return fmt::format("reinterpret_cast<unsigned char *>(&{})", object);
  return field.empty() ? object : object + "." + field;
}

/// Vitis' `half` is a built-in type, so the member that holds its bits in hlslib/ cannot be named.
bool isHalf(const DataType &type) {
  return type.kind == Kind::Struct && type.fields.size() == 1 &&
         type.fields.front().name == "halfBits";
}

/// Visits each scalar in `object`. Constant subscripts keep its arrays from becoming memories.
void forEachField(const DataType &type, const std::string &object, unsigned offset,
                  FieldVisitor visit) {
  if (type.kind == Kind::Struct && !isHalf(type)) {
    for (const DataType::Field &field : type.fields)
      forEachField(field.type, memberOf(object, field.name), offset + field.bitOffset, visit);
  } else if (type.kind == Kind::Array) {
    const DataType &element = type.fields.front().type;
    const unsigned stride = type.bitStride != 0 ? type.bitStride : element.bits;
    for (unsigned index = 0; index < type.count; ++index)
      forEachField(element, fmt::format("{}[{}]", object, index), offset + index * stride, visit);
  } else {
    visit(type, object,
          sliceOf(Expr::primary("bits", {}), literal(static_cast<int>(offset)), type.bits));
  }
}

/// An array has no spelling of its own.
std::string parameterOf(const DataType &type, const std::string &name) {
  if (type.kind != Kind::Array)
    return type.spelling + ' ' + name;
  const DataType &element = type.fields.front().type;
  return (element.kind == Kind::Array ? "" : "const ") +
         parameterOf(element, fmt::format("{}[{}]", name, type.count));
}

std::string packerOf(Unit &unit, const DataType &type) {
  const std::string word = CppType::ap(type.bits, false).spelling();
  const auto define = [&](Writer &out, const std::string &name) {
    out.open(fmt::format("static {} {}({})", word, name, parameterOf(type, "value")));
    out.pragma("HLS inline");
    out.line(word + " bits = 0;");
    const auto pack = [&](const DataType &field, const std::string &object, const Expr &bits) {
      Expr value = fromPortType(unit, field, object);
      if (field.kind == Kind::Float)
        value = bitcast(unit, value, field.bits, false);
      out.line(
          fmt::format("{} = {};", bits.text, field.bits == 1 ? toBool(value).text : value.text));
    };
    forEachField(type, "value", 0, pack);
    out.line("return bits;");
    out.close();
  };
  return unit.helper(fmt::format("pack {} {}", type.bits, parameterOf(type, "")),
                     "pack_" + (type.kind == Kind::Array ? "row" : shortNameOf(type)), define);
}

std::string unpackerOf(Unit &unit, const DataType &type) {
  const auto define = [&](Writer &out, const std::string &name) {
    out.open(fmt::format("static {} {}({} bits)", type.spelling, name,
                         CppType::ap(type.bits, false).spelling()));
    out.pragma("HLS inline");
    out.line(unhidden(type) + " value;");
    const auto unpack = [&](const DataType &field, const std::string &object, const Expr &bits) {
      const std::string value = toPortType(
          unit, field, field.kind == Kind::Float ? bitcast(unit, bits, field.bits, true) : bits);
      // `std::complex` has a setter beside each getter.
      out.line(object.ends_with("()")
                   ? fmt::format("{}{});", object.substr(0, object.size() - 1), value)
                   : fmt::format("{} = {};", object, value));
    };
    if (type.kind == Kind::ApFixed)
      out.line("value.range() = bits;");
    else
      forEachField(type, "value", 0, unpack);
    out.line("return value;");
    out.close();
  };
  return unit.helper(fmt::format("unpack {} {}", type.bits, type.spelling),
                     "to_" + shortNameOf(type), define);
}

/// `ap_int::to_double` sees only 64 bits, so this rounds a wider magnitude by itself.
std::string wideConverterOf(Unit &unit, CppType from, CppType to) {
  const auto define = [&](Writer &out, const std::string &name) {
    const unsigned width = from.width;
    out.open(fmt::format("static {} {}({} value)", to.spelling(), name, from.spelling()));
    out.pragma("HLS inline");
    out.line(fmt::format("ap_uint<{}> bits = value;", width));
    if (from.isSigned)
      out.line("if (value < 0) bits = -value;");
    out.line(fmt::format("{} scale = 1;", to.spelling()));
    out.open(fmt::format("for (int step = 0; step < {}; ++step)", (width - 57) / 8));
    out.pragma("HLS unroll");
    out.open("if ((bits >> 64) != 0)");
    out.line("bits = (bits >> 8) | ap_uint<1>(ap_uint<8>(bits) != 0);");
    out.line("scale *= 256;");
    out.close();
    out.close();
    out.line(fmt::format("const {0} size = {0}(bits.to_uint64()) * scale;", to.spelling()));
    out.line(from.isSigned ? "return value < 0 ? -size : size;" : "return size;");
    out.close();
  };
  return unit.helper(from.spelling() + to.spelling(), "to_" + to.spelling(), define);
}

} // namespace

std::string Unit::helper(const std::string &key, std::string_view wantedName,
                         llvm::function_ref<void(Writer &, const std::string &name)> define) {
  std::string &name = helpers[key];
  if (name.empty()) {
    name = globals.take(wantedName);
    // It may need other helpers, which must come first.
    Writer out;
    define(out, name);
    conversions.blankLine();
    conversions.text += out.text;
  }
  return functionNamespace + "::" + name;
}

Expr fromPortType(Unit &unit, const DataType &type, const std::string &object) {
  switch (type.kind) {
  case Kind::Bool:
    return Expr::primary(object, CppType::boolean());
  case Kind::Integer:
    return Expr::primary(object, type.bits > 64
                                     ? CppType{CppType::Kind::Opaque, type.bits, type.isSigned}
                                     : CppType::native(type.bits, type.isSigned));
  case Kind::Enum: {
    const CppType integer = CppType::native(type.bits, type.isSigned);
    return Expr::primary(fmt::format("{}({})", integer.spelling(), object), integer);
  }
  case Kind::ApInt:
    return Expr::primary(object, CppType::ap(type.bits, type.isSigned));
  case Kind::ApFixed:
    return cast(Expr::primary(object + ".range()", {CppType::Kind::Opaque, type.bits, false}),
                type.bits, type.isSigned);
  case Kind::Float:
    return Expr::primary(object, CppType::of({type.bits, true}, true));
  default:
    if (isHalf(type))
      return Expr::primary(fmt::format("ap_uint<16>(halfToRawBits({}))", object),
                           CppType::ap(16, false));
    return Expr::primary(fmt::format("{}({})", packerOf(unit, type), object),
                         CppType::ap(type.bits, false));
  }
}

std::string toPortType(Unit &unit, const DataType &type, const Expr &value) {
  switch (type.kind) {
  case Kind::Bool:
    return assignable(value, CppType::boolean());
  case Kind::Integer:
  case Kind::ApInt:
  case Kind::Float:
    return assignable(value, {});
  case Kind::Enum:
    return fmt::format("static_cast<{}>({})", unhidden(type),
                       toNative(exact(value, type.bits, type.isSigned)).text);
  default:
    if (isHalf(type))
      return fmt::format("rawBitsToHalf({})", toNative(exact(value, 16, false)).text);
    return fmt::format("{}({})", unpackerOf(unit, type), assignable(value, {}));
  }
}

Expr bitcast(Unit &unit, const Expr &value, unsigned width, bool toFloat) {
  const CppType number = CppType::of({width, true}, true);
  const CppType word = CppType::ap(width, false);
  const CppType result = toFloat ? number : word;
  const auto define = [&](Writer &out, const std::string &name) {
    out.open(fmt::format("static {} {}({} value)", result.spelling(), name,
                         (toFloat ? word : number).spelling()));
    out.pragma("HLS inline");
    out.line(fmt::format("union {{ {} number; uint{}_t bits; }} both;", number.spelling(), width));
    out.line(toFloat ? "both.bits = value;" : "both.number = value;");
    out.line(toFloat ? "return both.number;" : "return both.bits;");
    out.close();
  };
  const std::string name = (toFloat ? "as_" : "bits_of_") + number.spelling();
  return Expr::primary(fmt::format("{}({})", unit.helper(name, name, define), value.text), result);
}

Expr integerToFloat(Unit &unit, const Expr &value, CppType type) {
  if (value.fits(64, value.mayBeNegative()))
    return Expr::primary(fmt::format("{}({})", type.spelling(), toNative(value).text), type);
  const std::string converter =
      wideConverterOf(unit, CppType::ap(value.type.width, value.mayBeNegative()), type);
  return Expr::primary(fmt::format("{}({})", converter, value.text), type);
}

} // namespace weir::hls
