#pragma once

#include "Search.h"

namespace weir::fit {

/// Transforms the loops of a kernel, as the front end gave it, by its `transform` pragmas, or
/// else by a search if there is a `target` or a `performance` pragma. Does nothing without those.
/// Given `built`, a search leaves the kernel alone and hands over the design that it has built.
FitResult fitKernel(Kernel &kernel, const std::optional<FitTarget> &target, PassContext &context,
                    Finisher finish, bool isStrict, Design *built);

/// Adds to `choices` what the `transform` pragmas of the list ask for.
Choices choicesOf(const Pragmas &pragmas, Choices choices = {});
/// Directives for which `choicesOf` gives the same choices.
std::string printDirectives(const Kernel &kernel, const Choices &choices);

/// `kernel` has been transformed by these choices.
std::vector<FitResult::Decision> explain(const Kernel &kernel, const Choices &choices);

} // namespace weir::fit
