#pragma once

#include "Streams.h"

#include <map>

namespace weir::reuse {

/// How far a beat trails the newest one, along each collapsed dimension. The last collapsed
/// dimension counts beats.
using Distance = llvm::SmallVector<int64_t, 3>;

/// A line buffer with its window registers, as a tapped delay line. With constant sizes it is one
/// chain. Otherwise a chain of row-long RAMs feeds a shift register for each row of the window.
class DelayLines {
public:
  DelayLines(const CollapsedDimensions &dimensions, unsigned beatLength, unsigned beatWidth);

  void addTap(const Distance &distance);
  /// After the last tap.
  void connect();

  /// The distance in beats, with each size at its largest.
  uint64_t largestBeats(const Distance &distance) const;
  uint64_t storedBeats() const;
  /// Of the taps, the farthest one that is no more than `beats` away.
  Distance farthestWithin(uint64_t beats) const;
  /// The distance in beats, 64 bits wide.
  Op *beatsOf(Editor &editor, const Distance &distance) const;

  /// Outside the helper loop.
  void prepare(Editor &editor, const Stream &stream, IndexSets &sets);
  /// Inside it: gives every tap its value, and moves everything on by `newest`.
  void shift(Editor &editor, Loop &loop, const Cursor &cursor, Op *newest);
  Op *at(const Distance &distance) const { return values.at(distance); }

private:
  struct Segment {
    Distance from;
    Distance to;
  };

  /// Delays of equal length, which lie side by side in the words of one RAM.
  struct Line {
    Distance length;
    std::vector<Segment> segments;
    /// Null for registers.
    Memory *memory = nullptr;
    std::optional<Odometer> address;
    /// Whether a run-time size makes the delay one beat, so that a register bypasses the RAM. Null
    /// if that cannot happen.
    Op *isSingle = nullptr;
  };

  bool isConstant(const Distance &distance) const;
  bool isRow(const Distance &distance, const Stream &stream) const;
  void prepareMemory(Editor &editor, const Stream &stream, IndexSets &sets, Line &line);
  std::function<void()> openRegisters(Builder &build, Loop &loop, const Line &line, Type type);
  std::function<void()> openMemory(Builder &build, Loop &loop, Line &line, const Cursor &cursor,
                                   Type type);

  CollapsedDimensions collapsed;
  unsigned beat;
  unsigned width;
  std::string name;
  std::map<Distance, Op *> values;
  std::vector<Line> lines;
};

} // namespace weir::reuse
