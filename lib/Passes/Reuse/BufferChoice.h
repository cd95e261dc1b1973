#pragma once

#include "Passes/Reuse/Buffers/Plans.h"

namespace weir::reuse {

/// The buffer between a stream and the accesses of one task.
struct BufferChoice {
  enum class Form { InOrder, Window, Circular, Tile };

  /// Its frame and beat may differ from the stream's; helper loops then convert.
  std::unique_ptr<Demand> demand;
  /// Where the demand's frame starts in the array, unless the two are the same.
  std::optional<std::vector<int64_t>> origin;
  std::unique_ptr<Plan> plan;
  Form form = Form::InOrder;
  /// What ruled out the better forms.
  Obstacle obstacle;

  /// Whether it keeps about all of what it reads or writes.
  bool holdsFrame() const;
  /// Whether it is a large window with nearly `elements` taps, and so saves no storage.
  bool holdsInRegisters(uint64_t elements) const;
  /// The plan's lead, and the beats of `stream` that come before the demand's frame.
  uint64_t leadIn(const Stream &stream) const;
  /// `whole` without the last rows, if the demand's frame leaves those out.
  Frame rowsUsedOf(Frame whole) const;
};

/// Where a reader's data comes from.
enum class Source { StreamPort, MemoryPort, Task };

/// The cheapest form that serves a reader, of a stream with `demand.beat` elements in a word.
BufferChoice serveReader(const Demand &demand, Source source);

/// The same for the writer, which decides how many elements a word has.
BufferChoice serveWriter(const Demand &demand, bool isPort);

/// Only what Vitis itself would stream. The plan is null if that is nothing.
BufferChoice serveAsWritten(const Demand &demand);

/// For a port whose loop data can end. Without `mayBuffer` the plan may be null.
BufferChoice serveUntilEnd(const Demand &demand, bool mayBuffer);

/// For a port with `#pragma weir sequential`.
BufferChoice serveAsPromised(const Demand &demand);

void connectReader(Editor &editor, BufferChoice &choice, Stream stream);
void connectWriter(Editor &editor, BufferChoice &choice, Stream stream);

} // namespace weir::reuse
