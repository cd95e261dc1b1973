// Between the words that a kernel works on and the bytes that the host has in memory.
#pragma once

#include "Hardware/Storage/Stream.h"

namespace weir::hardware {

/// Each number fills its bytes, as the host's own types expect.
Bits toHostBytes(Bits word, const DataType &type);
Bits fromHostBytes(Bits bytes, const DataType &type);

/// The beats of each of the `words`, lowest address first. Words of one beat stay as they are.
Stream splitIntoBeats(const std::string &name, const Stream &words, const Port &port);

/// The reverse: drives `words` from the result, whose `valid` and `data` are still to be driven.
/// It leaves out the high bits of a beat where no word needs them.
Stream joinBeats(const std::string &name, const Stream &words, const Port &port);

} // namespace weir::hardware
