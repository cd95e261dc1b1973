// Layers of quantised networks. Each returns its result, and takes the fewest lanes that keep up
// with the target of --fit. docs/reference/components.md is their manual.
#pragma once

#include "layers/elementwise.h"
#include "layers/linear.h"
#include "layers/movement.h"
#include "layers/pooling.h"
#include "layers/ports.h"
#include "layers/softmax.h"
#include "npy.h"
