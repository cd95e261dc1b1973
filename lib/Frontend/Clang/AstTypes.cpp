#include "AstTypes.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Sema/Sema.h>

namespace weir::frontend {
namespace {

using clang::QualType;

/// The `_BitInt` at the heart of an `ap_int` or `ap_fixed`.
const Shape *soleLeaf(const Shape &shape) {
  if (shape.isLeaf())
    return &shape;
  return shape.fields.size() == 1 ? soleLeaf(*shape.fields.front().shape) : nullptr;
}

/// How emitted C++ reaches a member: library containers hide theirs.
std::string publicName(const std::string &record, const clang::FieldDecl &field) {
  if (record == "std::array" || record == "hls::vector" || field.getType()->isAnyComplexType())
    return record.starts_with("std::") || record.starts_with("hls::") ? "" : field.getName().str();
  if (record == "std::complex" || record == "hls::x_complex")
    return field.getFieldIndex() == 0 ? "real()" : "imag()";
  return field.getName().str();
}

void addField(Shape &shape, std::string name, const Shape *member, uint64_t byteOffset) {
  if (member->leaves() != 0)
    shape.fields.push_back({std::move(name), member, byteOffset});
}

} // namespace

AstTypes::AstTypes(clang::CompilerInstance &source, ShapeTable &table)
    : ast(source.getASTContext()), compiler(source), shapes(table) {}

std::string AstTypes::spell(QualType type, const std::string &name) const {
  clang::PrintingPolicy policy = ast.getPrintingPolicy();
  policy.adjustForCPlusPlus();
  policy.SuppressUnwrittenScope = true;
  policy.FullyQualifiedName = true;
  policy.AnonymousTagLocations = false;
  policy.SplitTemplateClosers = false;
  QualType canonical = type.getCanonicalType();
  canonical.removeLocalRestrict();
  std::string text = name;
  canonical.getAsStringInternal(text, policy);
  return text;
}

const Shape *AstTypes::shapeOf(QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  if (const Shape *shape = known.lookup(type.getTypePtr()))
    return shape;
  // Nothing may have needed the members of a template yet, as of a stream's element.
  if (const clang::RecordDecl *record = type->getAsRecordDecl();
      record && type->isIncompleteType() &&
      !compiler.getSema().isCompleteType(record->getLocation(), type))
    return shapes.integer(8, 1);
  const Shape *shape = shapes.add(build(type));
  return known[type.getTypePtr()] = shape;
}

Shape AstTypes::buildScalar(QualType type) const {
  Shape shape{.spelling = spell(type)};
  shape.bytes = ast.getTypeSizeInChars(type).getQuantity();
  shape.bits = shape.storageBits = shape.bytes * 8;
  if (type->isIntegralOrEnumerationType()) {
    shape.bits = ast.getIntWidth(type);
    shape.isSigned = type->isSignedIntegerOrEnumerationType();
  }
  if (type->isEnumeralType())
    shape.scalarKind = DataType::Kind::Enum;
  else if (type->isBooleanType())
    shape.scalarKind = DataType::Kind::Bool;
  else if (type->isRealFloatingType() && (shape.bits == 32 || shape.bits == 64))
    shape.scalarKind = DataType::Kind::Float;
  return shape;
}

Shape AstTypes::build(QualType type) {
  if (type->isPointerType() || type->isReferenceType())
    return *shapes.pointer();
  if (const clang::ArrayType *array = ast.getAsArrayType(type)) {
    const auto *sized = llvm::dyn_cast<clang::ConstantArrayType>(array);
    return *shapes.array(shapeOf(array->getElementType()), sized ? sized->getZExtSize() : 0);
  }
  if (type->isIncompleteType() || type->isFunctionType())
    return *shapes.integer(8, 1);
  Shape shape = buildScalar(type);
  if (const auto *complex = type->getAs<clang::ComplexType>()) {
    shape.kind = Shape::Kind::Struct;
    addField(shape, "real()", shapeOf(complex->getElementType()), 0);
    addField(shape, "imag()", shapeOf(complex->getElementType()), shape.bytes / 2);
  }
  const clang::RecordDecl *record = type->getAsRecordDecl();
  // Members that overlap, or that share bytes, can only be one word.
  shape.isRawBytes =
      record ? record->isUnion() ||
                   llvm::any_of(record->fields(), std::mem_fn(&clang::FieldDecl::isBitField))
             : type->isIntegerType() && shape.bits == 128;
  if (!record || shape.isRawBytes)
    return shape;
  return buildRecord(*record, std::move(shape));
}

/// A base's own virtual bases lie elsewhere, in the complete object.
const Shape *AstTypes::shapeOfBase(QualType type) {
  const clang::CXXRecordDecl &record = *type->getAsCXXRecordDecl();
  if (record.getNumVBases() == 0)
    return shapeOf(type);
  Shape shape = buildScalar(type);
  shape.bytes = ast.getASTRecordLayout(&record).getNonVirtualSize().getQuantity();
  return shapes.add(buildRecord(record, std::move(shape), true));
}

Shape AstTypes::buildRecord(const clang::RecordDecl &record, Shape shape, bool isBase) {
  const std::string name = record.getQualifiedNameAsString();
  const auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  if (instance && name == "hls::stream") {
    shape.kind = Shape::Kind::Stream;
    shape.element = shapeOf(instance->getTemplateArgs()[0].getAsType());
    shape.count = instance->getTemplateArgs()[1].getAsIntegral().getZExtValue();
    return shape;
  }

  Shape whole = shape;
  whole.kind = Shape::Kind::Struct;
  whole.isAxisPacket = name == "hls::axis";
  const clang::ASTRecordLayout &layout = ast.getASTRecordLayout(&record);
  if (const auto *derived = llvm::dyn_cast<clang::CXXRecordDecl>(&record)) {
    if (layout.hasOwnVFPtr())
      addField(whole, "vtable", shapes.pointer(), 0);
    for (const clang::CXXBaseSpecifier &base : derived->bases())
      if (!base.isVirtual())
        addField(whole, "", shapeOfBase(base.getType()),
                 layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity());
    if (!isBase)
      for (const clang::CXXBaseSpecifier &base : derived->vbases())
        addField(whole, "", shapeOfBase(base.getType()),
                 layout.getVBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity());
  }
  for (const clang::FieldDecl *field : record.fields())
    addField(whole, publicName(name, *field), shapeOf(field->getType()),
             layout.getFieldOffset(field->getFieldIndex()) / 8);
  llvm::stable_sort(whole.fields, [](auto &a, auto &b) { return a.byteOffset < b.byteOffset; });

  const bool isInteger = name == "ap_int" || name == "ap_uint";
  const Shape *bits = soleLeaf(whole);
  if (!bits || (!isInteger && name != "ap_fixed" && name != "ap_ufixed"))
    return whole;
  shape.scalarKind = isInteger ? DataType::Kind::ApInt : DataType::Kind::ApFixed;
  shape.bits = bits->bits;
  shape.storageBits = bits->storageBits;
  shape.isSigned = !name.starts_with("ap_u");
  return shape;
}

} // namespace weir::frontend
