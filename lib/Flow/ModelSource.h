#pragma once

#include "weir/Flow/Arguments.h"
#include "weir/Flow/Design.h"
#include "weir/Model/ImportedModel.h"

namespace weir {

/// Nothing if the sources are C++. Fails with `ExitCode::Usage`.
std::optional<ModelOptions> modelOptionsFrom(const SourceArguments &arguments);

/// Imports `options.model`, writes its kernel to `source/` in the output folder, and makes that
/// `options.source`.
std::shared_ptr<const ImportedModel> importToFolder(CompileOptions &options,
                                                    Diagnostics &diagnostics);

} // namespace weir
