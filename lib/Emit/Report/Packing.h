#pragma once

// How a model's tensors travel through the ports of its kernel.

#include <llvm/Support/JSON.h>

namespace weir {
struct ImportedModel;
}

namespace weir::report {

inline const std::vector<std::string> packingHeading = {"Stream", "Tensor", "Order", "Codes",
                                                        "Value",  "Slot",   "Frame"};

/// One row of plain text for each port, or none without a model.
std::vector<std::vector<std::string>> packingRows(const ImportedModel *model);

void writePacking(llvm::json::OStream &json, const ImportedModel &model);

} // namespace weir::report
