#include "Normalize.h"
#include "Passes/Reuse/Editor.h"
#include "weir/Passes/Reuse.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace reuse {
namespace {

/// Bounds compile time: each subscript costs one call of isl.
constexpr size_t mostSubscripts = 2048;
constexpr unsigned deepestDivision = 8;

/// The terms that `op` would have if no division carried anything from one digit to the next.
/// `isSorted` is set once a division has left some term out.
Linear guessTerms(Op *op, bool &isSorted, unsigned depth = 0) {
  Linear guess;
  for (const Linear::Term &term : linearizeSubscript(op, INT32_MAX).terms) {
    const auto digit = depth < deepestDivision ? digitOf(*term.atom) : std::nullopt;
    if (!digit) {
      guess = plus(guess, {0, {term}});
      continue;
    }
    for (Linear::Term part : guessTerms(digit->dividend, isSorted, depth + 1).terms) {
      const bool isWhole = part.coefficient % digit->divisor == 0;
      part.coefficient /= digit->divisor;
      if (isWhole && (digit->modulus == 0 || part.coefficient % digit->modulus != 0))
        guess = plus(guess, {0, {part}}, term.coefficient);
      else
        isSorted = true;
    }
  }
  return guess;
}

class Recovery {
public:
  Recovery(Kernel &kernel, const Memory *only) : editor(kernel) {
    walkNested(kernel.body->top, [&](const Op &, llvm::ArrayRef<Loop *> loops) {
      depth = std::max(depth, loops.size());
    });
    walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
      if (op.isAccess() && op.subscripts().size() > 1 && op.lanes.empty() &&
          (!only || op.memory == only) && questions < mostSubscripts)
        plan(op, {{loops.begin(), loops.end()}, {op.predicate}});
    });
    if (hasWork)
      editor.run();
  }

private:
  /// What each subscript is wherever the access happens, if all are sums without a division.
  std::optional<std::vector<Linear>> findForms(const Op &access, const Site &site) {
    std::vector<Linear> forms;
    bool isSorted = false;
    for (Op *subscript : access.subscripts())
      forms.push_back(guessTerms(subscript, isSorted));
    if (!isSorted)
      return std::nullopt;
    if (!sets)
      sets.emplace(depth);
    for (auto [form, subscript] : llvm::zip(forms, access.subscripts())) {
      ++questions;
      const Range rest =
          sets->bounds(site, plus(linearizeSubscript(subscript, INT32_MAX), form, -1));
      if (!rest || !rest->isPoint())
        return std::nullopt;
      form.constant = static_cast<int64_t>(rest->low);
    }
    return forms;
  }

  void plan(const Op &access, const Site &site) {
    const auto forms = findForms(access, site);
    if (!forms)
      return;
    hasWork = true;
    editor.replace(&access, [this, &access, forms] {
      std::vector<Op *> subscripts;
      for (const Linear &form : *forms)
        subscripts.push_back(editor.valueOf(form, 32));
      return editor.redirect(access, *access.memory, subscripts);
    });
  }

  Editor editor;
  std::optional<IndexSets> sets;
  size_t depth = 0;
  size_t questions = 0;
  bool hasWork = false;
};

} // namespace

void recoverSubscriptsOf(Kernel &kernel, const Memory &memory) { Recovery(kernel, &memory); }

} // namespace reuse

void recoverSubscripts(Kernel &kernel, PassContext & /*context*/) {
  reuse::Recovery(kernel, nullptr);
}

} // namespace weir
