#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>

#define STREAMS _Pragma("HLS interface axis port=in") _Pragma("HLS interface axis port=out")
