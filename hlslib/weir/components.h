// Building blocks for dataflow kernels: plain loop nests over flat arrays, which weir turns into
// streams, line buffers and search trees. docs/reference/components.md is their manual.
#pragma once

#include "components/activations.h"
#include "components/filters.h"
#include "components/matrices.h"
#include "components/npy.h"
#include "components/routing.h"
#include "components/windows.h"
