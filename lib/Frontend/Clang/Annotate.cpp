#include "Annotate.h"

#include "Frontend/Pragmas/PragmaHandler.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

/// Clang generates code by recursion.
constexpr unsigned maxNesting = 10000;
/// LLVM's analysis of a nest takes cubic time.
constexpr unsigned maxLoopNesting = 128;

std::string counterOf(const clang::Stmt &statement) {
  const auto *loop = dyn_cast<clang::ForStmt>(&statement);
  const clang::Stmt *start = loop ? loop->getInit() : nullptr;
  const clang::Decl *counter = nullptr;
  if (const auto *declarations = dyn_cast_or_null<clang::DeclStmt>(start))
    counter = *declarations->decl_begin();
  else if (const auto *assignment = dyn_cast_or_null<clang::BinaryOperator>(start))
    counter = assignment->getLHS()->getReferencedDeclOfCallee();
  const auto *variable = dyn_cast_or_null<clang::VarDecl>(counter);
  return variable ? variable->getNameAsString() : "";
}

bool calls(const clang::CallExpr &call, llvm::StringRef name) {
  const clang::FunctionDecl *callee = call.getDirectCallee();
  return callee && callee->getIdentifier() && callee->getName() == name;
}

const clang::CallExpr *findTableCall(const clang::Stmt &start) {
  if (const auto *call = dyn_cast<clang::CallExpr>(&start); call && calls(*call, tableFunction))
    return call;
  const clang::Stmt *first = start.children().empty() ? nullptr : *start.child_begin();
  return first ? findTableCall(*first) : nullptr;
}

} // namespace

void keepMembersApart(clang::QualType type) {
  if (clang::RecordDecl *record = type->getAsRecordDecl())
    record->setArgPassingRestrictions(clang::RecordArgPassingKind::CannotPassInRegs);
}

void Annotator::annotate(clang::FunctionDecl &function) {
  if (!visited.insert(function.getBody()).second)
    return;
  if (!types.ast.getSourceManager().isInSystemHeader(function.getLocation()))
    for (clang::ParmVarDecl *parameter : function.parameters())
      annotate(*parameter);
  label.clear();
  visit(function.getBody(), std::nullopt);
}

const Shape *Annotator::referentOf(clang::QualType type) {
  if (!type->isPointerType() && !type->isReferenceType())
    return nullptr;
  const Shape *shape = types.shapeOf(type->getPointeeType());
  return type->isPointerType() ? program.shapes.array(shape, 0) : shape;
}

unsigned Annotator::describe(const clang::VarDecl &declared) {
  if (auto found = variables.find(declared.getCanonicalDecl()); found != variables.end())
    return found->second;
  const clang::VarDecl &variable = declared.getDefinition() ? *declared.getDefinition() : declared;
  const clang::QualType type = variable.getType();
  const auto *parameter = dyn_cast<clang::ParmVarDecl>(&variable);
  const bool isStreamArray = parameter && parameter->getOriginalType()->isConstantArrayType() &&
                             types.shapeOf(type->getPointeeType())->is(Shape::Kind::Stream);
  return variables[declared.getCanonicalDecl()] = program.addVariable(
             {.name = variable.getNameAsString(),
              .location = toLocation(types.ast.getSourceManager(), variable.getLocation()),
              .shape = types.shapeOf(type),
              .mayBeUninitialised = !llvm::isa<clang::ParmVarDecl>(variable) &&
                                    (!variable.hasInit() || type->isRecordType()),
              .referent =
                  isStreamArray ? types.shapeOf(parameter->getOriginalType()) : referentOf(type),
              .isConst = type.isConstant(types.ast)});
}

unsigned Annotator::annotate(clang::VarDecl &variable) {
  const unsigned index = describe(variable);
  if (annotated.insert(&variable).second)
    variable.addAttr(clang::AnnotateAttr::CreateImplicit(
        types.ast, variableAnnotation.str() + std::to_string(index), nullptr, 0));
  takeTable(variable);
  return index;
}

void Annotator::takeTable(clang::VarDecl &variable) {
  const auto *list =
      variable.hasInit() && !tables.empty() && !llvm::isa<clang::ParmVarDecl>(variable)
          ? dyn_cast<clang::InitListExpr>(variable.getInit()->IgnoreImplicit())
          : nullptr;
  const clang::CallExpr *call = list ? findTableCall(*list) : nullptr;
  FixedFormats formats;
  if (!call || !holdsOnlyNumbers(variable.getType(), formats))
    return;
  Variable &record = program.variables[describe(variable)];
  auto bytes = tables[call->getArg(0)->EvaluateKnownConstInt(types.ast).getZExtValue()].layOut(
      *record.shape, formats);
  if (!bytes)
    return;
  record.contents = std::move(*bytes);
  variable.setInit(nullptr);
  if (variable.hasExternalStorage())
    variable.setStorageClass(clang::SC_None);
}

/// Whether a list initialises it member by member, each with a number. Notes the formats of those
/// in fixed point.
bool Annotator::holdsOnlyNumbers(clang::QualType type, FixedFormats &formats) {
  type = types.ast.getBaseElementType(type);
  const Shape &shape = *types.shapeOf(type);
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (!record)
    return (type->isIntegerType() && !type->isBitIntType()) ||
           type->isSpecificBuiltinType(clang::BuiltinType::Float) ||
           type->isSpecificBuiltinType(clang::BuiltinType::Double);
  if (shape.scalarKind == DataType::Kind::ApInt)
    return true;
  if (const auto *fixed = dyn_cast<clang::ClassTemplateSpecializationDecl>(record);
      fixed && shape.scalarKind == DataType::Kind::ApFixed) {
    const auto argument = [&](unsigned index) {
      return fixed->getTemplateArgs()[index].getAsIntegral().getExtValue();
    };
    formats[shape.spelling] = {argument(1), static_cast<FixedFormat::Rounding>(argument(2)),
                               static_cast<FixedFormat::Overflow>(argument(3)), argument(4)};
    return true;
  }
  return shape.is(Shape::Kind::Struct) && record->isAggregate() && record->getNumBases() == 0 &&
         !record->hasInClassInitializer() && !record->hasMutableFields() &&
         !record->field_empty() && llvm::all_of(record->fields(), [&](auto *field) {
           return holdsOnlyNumbers(field->getType(), formats);
         });
}

void Annotator::visit(clang::Stmt *statement, std::optional<unsigned> loop) {
  if (!statement)
    return;
  const llvm::SaveAndRestore outerLoops(loopDepth);
  if (auto *declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (clang::Decl *declaration : declarations->decls())
      if (auto *variable = dyn_cast<clang::VarDecl>(declaration);
          variable && !variable->isInvalidDecl() && !variable->hasExternalStorage())
        annotate(*variable);
  } else if (auto *lambda = dyn_cast<clang::LambdaExpr>(statement)) {
    keepMembersApart(lambda->getType());
    if (!lambda->isGenericLambda())
      annotate(*lambda->getCallOperator());
    return;
  } else if (auto *labelled = dyn_cast<clang::LabelStmt>(statement)) {
    label = labelled->getName();
  } else if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(
                 statement)) {
    loop = recordLoop(*statement);
    ++loopDepth;
  } else if (auto *call = dyn_cast<clang::CallExpr>(statement);
             call && calls(*call, pragmaFunction)) {
    return resolvePragma(*call, loop);
  }
  if (++depth == maxNesting || loopDepth > maxLoopNesting) {
    clang::DiagnosticsEngine &messages = types.ast.getDiagnostics();
    messages.Report(
        statement->getEndLoc(),
        messages.getCustomDiagID(
            clang::DiagnosticsEngine::Fatal,
            "this is nested more than %0 deep; split it into several statements [nesting-limit]"))
        << (depth == maxNesting ? maxNesting : maxLoopNesting);
  } else {
    for (clang::Stmt *child : statement->children())
      visit(child, loop);
  }
  --depth;
}

unsigned Annotator::recordLoop(const clang::Stmt &loop) {
  const unsigned index =
      program.loopAt(toLocation(types.ast.getSourceManager(), loop.getBeginLoc()));
  program.loops[index].label = std::exchange(label, "");
  program.loops[index].indexName = counterOf(loop);
  return index;
}

clang::Expr *Annotator::literal(int64_t value, clang::SourceLocation where) const {
  return clang::IntegerLiteral::Create(types.ast, llvm::APInt(64, value, true), types.ast.LongTy,
                                       where);
}

void Annotator::resolvePragma(clang::CallExpr &marker, std::optional<unsigned> loop) {
  if (!visited.insert(&marker).second)
    return;
  clang::ASTContext &ast = types.ast;
  SourcePragma &pragma =
      program.pragmas[marker.getArg(PragmaId)->EvaluateKnownConstInt(ast).getZExtValue()];
  pragma.loop = loop;
  const clang::SourceLocation where = marker.getBeginLoc();
  for (PragmaOption &option : pragma.options) {
    clang::Expr::EvalResult result;
    if (option.kind == PragmaOption::Kind::Number &&
        marker.getArg(option.argument)->EvaluateAsInt(result, ast))
      marker.setArg(option.argument, literal(result.Val.getInt().getSExtValue(), where));
    if (option.kind != PragmaOption::Kind::Variable)
      continue;

    clang::Expr *object =
        llvm::cast<clang::CallExpr>(marker.getArg(option.argument)->IgnoreImplicit())->getArg(0);
    const clang::QualType type = object->getType();
    const Shape *shape = type->isPointerType() ? referentOf(type) : types.shapeOf(type);
    if (const auto *name = dyn_cast<clang::DeclRefExpr>(object->IgnoreParens()))
      option.declaration = toLocation(ast.getSourceManager(), name->getDecl()->getLocation());
    // An array parameter is a pointer, and the pragma means what it points to.
    if (type->isPointerType())
      marker.setArg(option.argument, clang::ImplicitCastExpr::Create(
                                         ast, type.getUnqualifiedType(), clang::CK_LValueToRValue,
                                         object, nullptr, clang::VK_PRValue, {}));
    marker.setArg(option.argument + 1, literal(pragmaSizeOf(*shape), where));
  }
}

} // namespace weir::frontend
