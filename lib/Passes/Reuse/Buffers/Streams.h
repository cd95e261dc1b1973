#pragma once

#include "Passes/Reuse/Editor.h"

namespace weir::reuse {

/// Cascaded counters, which let one flat helper loop step through the iterations of a nest.
class Odometer {
public:
  struct Digit {
    /// 64 bits wide, from outside the loop.
    Op *count = nullptr;
    uint64_t largestCount = 1;
    std::string name;
  };

  /// Outside the loop. The outermost digit comes first.
  Odometer(Builder &builder, llvm::ArrayRef<Digit> digits);
  /// Inside it, before anything else.
  void open(Loop &loop);
  /// Moves on where `step` holds, and returns whether that was the last step.
  Op *advance(Op *step);
  /// Selects among `choices`, one for each digit, by the outermost digit that the next step
  /// changes.
  Op *chooseByDigit(llvm::ArrayRef<Op *> choices);

  Op *hasSteps = nullptr;
  std::vector<Op *> values;
  std::vector<Op *> isLast;

private:
  Builder &build;
  std::vector<Digit> digits;
  std::vector<Op *> lasts;
};

/// A busy flag for one of a helper loop's jobs, such as reading input, which may end before others.
class Progress {
public:
  /// If the work lasts as long as the loop, no flag is needed.
  Progress(Builder &builder, Loop &loop, Op *initial, bool spansLoop, std::string_view name);
  /// Returns whether work remains after this iteration.
  Op *endIf(Op *ends);

  Op *isActive = nullptr;

private:
  Builder &build;
};

/// An array as a sequence of beats in row-major order, in a channel or from a memory port.
struct Stream {
  std::string name;
  Location location;
  Type element;
  Frame frame;
  Channel *channel = nullptr;
  /// Elements in each word of the channel, the first lowest.
  unsigned beat = 1;
  /// Tasks that read one array form a daisy chain: each word read is forwarded to the next task.
  struct Pass {
    Channel *channel = nullptr;
    /// What is forwarded. A line buffer may leave out last rows that the next task does not use.
    Frame frame;
  } pass;
  /// Used in place of a channel, with the frame starting at `origin`.
  Memory *memory = nullptr;
  std::vector<int64_t> origin;
  /// Elements of the frame beyond this are never fetched, and read as any value.
  FetchLimit limit;
  /// The most elements that a FIFO need hold, where that is less than the frame.
  uint64_t mostInFlight = UINT64_MAX;

  /// Whether accesses carry the subscripts of the source.
  bool isAddressed() const { return memory || channel->port; }
  Op *read(Editor &editor, Op *predicate, llvm::ArrayRef<Op *> subscripts) const;
  void write(Builder &build, Op *word, Op *predicate, llvm::ArrayRef<Op *> subscripts) const;
  Type wordType() const { return beat == 1 ? element : Type{element.width * beat}; }
  /// An element of a word.
  Op *part(Builder &build, Op *word, unsigned index) const;
  /// The same array on a new channel.
  Stream continued(Editor &editor, std::string_view suffix, unsigned newBeat) const;
};

/// The row and column counters of a helper loop that reads or writes a stream.
class Cursor {
public:
  Cursor(Editor &editor, const Stream &source);
  void open(Loop &loop);
  std::vector<Op *> subscripts() const;
  /// Moves on by a beat, and returns whether that was the last.
  Op *advance(Op *step);

  /// One counter for each dimension, or for each collapsed one if a beat has several elements.
  Odometer position;

private:
  Builder &build;
  const Stream &stream;
  Op *flatPosition = nullptr;
};

/// Trip counts for loops over `sizes`.
std::vector<Op *> countsOf(Editor &editor, llvm::ArrayRef<Size> sizes);

/// Builds counted loops, and calls `body` with their indices. With `ends`, the leading loops stop
/// short: the last iteration has indices one less than those.
void buildNest(Editor &editor, llvm::ArrayRef<Op *> counts, const LoopInfo &model,
               llvm::function_ref<void(llvm::ArrayRef<Op *>)> body, llvm::ArrayRef<Op *> ends = {});

/// The source's subscripts for a position in a frame: `y * width + x` if the array is flat.
std::vector<Op *> unfold(Editor &editor, const Frame &frame, llvm::ArrayRef<Op *> position);

/// Adds a helper loop that splits each word of `from` into several of `to`.
void buildNarrowing(Editor &editor, const Stream &from, const Stream &to);

/// Adds a helper loop that copies the elements where the two frames overlap, given where the
/// frame of `to` starts in that of `from`. It drops the rest of `from` and fills the rest of `to`
/// with zeros. Frames differ only in dimensions of constant size.
void buildReframing(Editor &editor, const Stream &from, const Stream &to,
                    llvm::ArrayRef<int64_t> origin);

/// Adds helper loops that read an `m_axi` port in bursts.
void buildFetch(Editor &editor, const Stream &from, const Stream &to);

/// Whether `value` is from `low` to `high`.
Op *isBetween(Builder &build, Op *value, uint64_t low, uint64_t high);

} // namespace weir::reuse
