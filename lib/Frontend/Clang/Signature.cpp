// The top function's arguments, and C++ that declares their types again.
#include "AstTypes.h"
#include "Frontend/Pragmas/PragmaHandler.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weir::frontend {
namespace {

using clang::QualType;

std::vector<std::string> namespacesOf(const clang::Decl &declaration) {
  std::vector<std::string> names;
  for (const clang::DeclContext *at = declaration.getDeclContext(); at; at = at->getParent())
    if (const auto *space = llvm::dyn_cast<clang::NamespaceDecl>(at))
      names.insert(names.begin(), space->getName().str());
  return names;
}

/// Writes data members only. They give the same layout and the same linker symbols.
class TypeDefinitions {
public:
  explicit TypeDefinitions(AstTypes &source) : types(source) {}

  void require(QualType type) {
    type = type.getCanonicalType();
    if (type->isPointerType() || type->isReferenceType())
      require(type->getPointeeType());
    else if (type->isArrayType())
      require(types.ast.getBaseElementType(type));
    else if (const clang::TagDecl *tag = type->getAsTagDecl())
      require(*tag);
  }

  std::string text;

private:
  static const clang::RecordDecl *parentOf(const clang::TagDecl &tag) {
    return llvm::dyn_cast<clang::RecordDecl>(tag.getDeclContext());
  }

  void require(const clang::TagDecl &tag) {
    if (!seen.insert(tag.getCanonicalDecl()).second)
      return;
    const auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&tag);
    if (instance)
      for (const clang::TemplateArgument &argument : instance->getTemplateArgs().asArray())
        requireArgument(argument);
    if (types.ast.getSourceManager().isInSystemHeader(tag.getLocation()))
      return includeHeaderOf(tag);
    if (parentOf(tag))
      return require(*parentOf(tag));

    std::string definition = define(tag, "");
    if (instance)
      definition =
          declareTemplate(*instance->getSpecializedTemplate()) + "template <> " + definition;
    const std::vector<std::string> spaces = namespacesOf(tag);
    for (const std::string &space : llvm::reverse(spaces))
      definition = fmt::format("namespace {} {{\n{}}}\n", space, definition);
    text += definition;
  }

  void requireArgument(const clang::TemplateArgument &argument) {
    if (argument.getKind() == clang::TemplateArgument::Type)
      require(argument.getAsType());
    else if (argument.getKind() == clang::TemplateArgument::Integral)
      require(argument.getIntegralType());
    else if (argument.getKind() == clang::TemplateArgument::Pack)
      for (const clang::TemplateArgument &each : argument.pack_elements())
        requireArgument(each);
  }

  void includeHeaderOf(const clang::TagDecl &tag) {
    static const llvm::StringMap<const char *> headers = {{"std::array", "array"},
                                                          {"std::complex", "complex"},
                                                          {"std::pair", "utility"},
                                                          {"half", "hls_half.h"},
                                                          {"hls::vector", "hls_vector.h"},
                                                          {"hls::x_complex", "hls_x_complex.h"},
                                                          {"hls::axis", "ap_axi_sdata.h"},
                                                          {"hls::ap_hs", "hls_directio.h"},
                                                          {"hls::burst_maxi", "hls_burst_maxi.h"}};
    const char *header = headers.lookup(tag.getQualifiedNameAsString());
    const std::string line = header ? fmt::format("#include <{}>\n", header) : "";
    if (text.find(line) == std::string::npos)
      text = line + text;
  }

  std::string declareTemplate(const clang::ClassTemplateDecl &pattern) {
    if (!seen.insert(pattern.getCanonicalDecl()).second)
      return "";
    std::vector<std::string> parameters;
    for (const clang::NamedDecl *parameter : *pattern.getTemplateParameters()) {
      const auto *value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(parameter);
      parameters.push_back((value ? types.spell(value->getType()) : "class") +
                           (parameter->isParameterPack() ? "..." : ""));
    }
    return fmt::format("template <{}> struct {};\n", fmt::join(parameters, ", "),
                       pattern.getName().str());
  }

  std::string ownName(const clang::TagDecl &tag) const {
    std::string name = tag.getName().str();
    if (const auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&tag)) {
      const std::string full = types.spell(types.ast.getCanonicalTagType(instance));
      name += full.find('<') == std::string::npos ? "<>" : full.substr(full.find('<'));
    } else if (const clang::TypedefNameDecl *alias = tag.getTypedefNameForAnonDecl()) {
      name = alias->getName().str();
    }
    return name;
  }

  /// Also adds to `text` whatever the definition needs. `declarator` follows the closing brace.
  std::string define(const clang::TagDecl &tag, const std::string &declarator) {
    if (const auto *enumeration = llvm::dyn_cast<clang::EnumDecl>(&tag)) {
      std::vector<std::string> values;
      for (const clang::EnumConstantDecl *value : enumeration->enumerators())
        values.push_back(value->getName().str() + " = " + llvm::toString(value->getInitVal(), 10));
      return fmt::format("enum {}{} : {} {{ {} }}{};\n", enumeration->isScoped() ? "class " : "",
                         ownName(tag), types.spell(enumeration->getIntegerType()),
                         fmt::join(values, ", "), declarator);
    }
    const auto *record = llvm::cast<clang::RecordDecl>(&tag)->getDefinition();
    if (!record)
      return fmt::format("struct {};\n", ownName(tag));
    return fmt::format("{} {}{}{} {{\n{}}}{};\n", record->isUnion() ? "union" : "struct",
                       attributesOf(*record), ownName(tag), basesOf(*record), membersOf(*record),
                       declarator);
  }

  static std::string attributesOf(const clang::Decl &declaration) {
    std::string attributes =
        declaration.hasAttr<clang::PackedAttr>() ? "__attribute__((packed)) " : "";
    if (const unsigned bits = declaration.getMaxAlignment())
      attributes += fmt::format("__attribute__((aligned({}))) ", bits / 8);
    if (const auto *limit = declaration.getAttr<clang::MaxFieldAlignmentAttr>();
        limit && limit->getAlignment() == 8)
      attributes += "__attribute__((packed)) ";
    return attributes;
  }

  std::string basesOf(const clang::RecordDecl &record) {
    std::string list;
    if (const auto *derived = llvm::dyn_cast<clang::CXXRecordDecl>(&record))
      for (const clang::CXXBaseSpecifier &base : derived->bases()) {
        require(base.getType());
        list += (list.empty() ? " : " : ", ") + types.spell(base.getType());
      }
    return list;
  }

  std::string membersOf(const clang::RecordDecl &record) {
    std::string members;
    for (const clang::Decl *member : record.decls()) {
      const auto *tag = llvm::dyn_cast<clang::TagDecl>(member);
      if (tag && tag->isCompleteDefinition() && tag->hasNameForLinkage())
        members += "  " + define(*tag, "");
      if (const auto *field = llvm::dyn_cast<clang::FieldDecl>(member))
        members += "  " + declare(*field);
    }
    return members;
  }

  std::string declare(const clang::FieldDecl &field) {
    const std::string name = field.getName().str();
    if (const clang::TagDecl *tag = field.getType()->getAsTagDecl();
        tag && !tag->hasNameForLinkage())
      return define(*tag, " " + name);
    require(field.getType());
    return attributesOf(field) + types.spell(field.getType().getUnqualifiedType(), name) +
           (field.isBitField() ? fmt::format(" : {};\n", field.getBitWidthValue()) : ";\n");
  }

  AstTypes &types;
  llvm::DenseSet<const clang::Decl *> seen;
};

Parameter readParameter(const clang::ParmVarDecl &declared, AstTypes &types) {
  Parameter parameter;
  parameter.name = declared.getName().empty()
                       ? fmt::format("argument_{}", declared.getFunctionScopeIndex())
                       : declared.getName().str();
  parameter.location = toLocation(types.ast.getSourceManager(), declared.getLocation());
  QualType type = declared.getOriginalType();
  parameter.declaration = types.spell(type->isVariableArrayType() ? declared.getType() : type, "$");
  if (const auto *instance =
          llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
      instance && instance->getQualifiedNameAsString() == "hls::burst_maxi")
    type = types.ast.getPointerType(instance->getTemplateArgs()[0].getAsType());
  if (type->isReferenceType() || type->isPointerType()) {
    parameter.passing = type->isPointerType() ? Port::Passing::Pointer : Port::Passing::Reference;
    if (type->isPointerType())
      parameter.dimensions.push_back(0);
    type = type->getPointeeType();
  }
  for (parameter.element = types.shapeOf(type); parameter.element->is(Shape::Kind::Array);
       parameter.element = parameter.element->element) {
    parameter.dimensions.push_back(parameter.element->count);
    if (parameter.passing != Port::Passing::Pointer)
      parameter.passing = Port::Passing::Array;
  }
  if (const Shape &element = *parameter.element; element.contains(Shape::Kind::Stream) &&
                                                 !element.contains(Shape::Kind::Scalar) &&
                                                 !element.contains(Shape::Kind::Pointer))
    parameter.passing = Port::Passing::Stream;
  return parameter;
}

} // namespace

Signature readSignature(const clang::FunctionDecl &top, AstTypes &types) {
  Signature signature;
  signature.name = top.getNameAsString();
  signature.namespaces = namespacesOf(top);
  signature.location = toLocation(types.ast.getSourceManager(), top.getLocation());
  TypeDefinitions definitions(types);
  for (const clang::ParmVarDecl *declared : top.parameters()) {
    signature.parameters.push_back(readParameter(*declared, types));
    definitions.require(declared->getType());
  }
  if (const QualType type = top.getReturnType(); !type->isVoidType()) {
    signature.result = {"return", signature.location, types.spell(type), Port::Passing::Return,
                        types.shapeOf(type)};
    definitions.require(type);
  }
  signature.typeDefinitions = definitions.text;
  return signature;
}

} // namespace weir::frontend
