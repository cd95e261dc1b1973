#pragma once

#include "Frontend/Program.h"

#include <clang/AST/ASTContext.h>
#include <clang/Frontend/CompilerInstance.h>

namespace weir::frontend {

/// Turns the types of one translation unit into shapes.
class AstTypes {
public:
  AstTypes(clang::CompilerInstance &source, ShapeTable &table);

  const Shape *shapeOf(clang::QualType type);
  /// Canonical C++, valid in any namespace, that declares `name`.
  std::string spell(clang::QualType type, const std::string &name = "") const;

  clang::ASTContext &ast;

private:
  Shape build(clang::QualType type);
  Shape buildScalar(clang::QualType type) const;
  Shape buildRecord(const clang::RecordDecl &record, Shape shape, bool isBase = false);
  const Shape *shapeOfBase(clang::QualType type);

  clang::CompilerInstance &compiler;
  ShapeTable &shapes;
  llvm::DenseMap<const clang::Type *, const Shape *> known;
};

/// Everything but `symbol` and each parameter's `variable`.
Signature readSignature(const clang::FunctionDecl &top, AstTypes &types);

} // namespace weir::frontend
