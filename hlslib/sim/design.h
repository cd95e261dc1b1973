// What the simulation runtime knows of a kernel. weir emits one `design` for each kernel.
#pragma once

#include <initializer_list>
#include <stdint.h>

namespace weir {
namespace sim {

template <typename T> using List = std::initializer_list<T>;

enum class Number { Unsigned, Signed, Bool, Float };

/// A number inside an element: where it is in host memory, and in the word that hardware moves.
struct Field {
  /// ".last", ".data[2]", or empty if it is the whole element.
  const char *name;
  Number number;
  unsigned byteOffset, bytes, bitOffset, bits;
};

struct Split {
  enum Kind { None, Cyclic, Block, Complete };

  Kind kind = None;
  uint64_t banks = 1;
};

struct Dimension {
  /// 0 if unknown.
  uint64_t size;
  /// As weir built it, and as the pragmas ask, which is how Vitis builds it.
  Split built = {}, requested = {};
  /// How many indices are streamed, where scalar ports set that; and which those are, by position.
  int64_t (*extent)() = nullptr;
  List<unsigned> extentPorts = {};
};

/// An AXI-Stream signal and the bits of the word that it carries.
struct Wire {
  const char *suffix;
  unsigned bitOffset, bits;
};

enum class Passing { Value, Reference, Pointer, Array, Stream, Return };

/// `Pins` stands for `ap_none`, `ap_vld`, `ap_ovld`, `ap_ack` and `ap_hs`, which differ only in the
/// signals that exist.
enum class Protocol { Pins, Memory, Fifo, Axis, AxiLite, AxiMaster };

struct Port {
  const char *name;
  const char *rtlName;
  Passing passing;
  Protocol protocol;
  bool isRead, isWritten;
  /// Of one element.
  unsigned bytes, bits;
  List<Field> fields;
  List<Dimension> shape = {};
  List<Wire> wires = {};
  /// A register slice may take words before the kernel wants them.
  bool isRegistered = false;
  /// The cycles from an address to its word, in a RAM outside the design.
  unsigned readLatency = 1;
  /// An `m_axi` pointer: `shape` only sizes the arrays of a run without a testbench.
  bool isUnbounded = false;
  bool isVolatile = false;
  /// The kernel looks at the pointer itself, so the RTL must get the host's.
  bool isAddressUsed = false;
  /// Data ends the loop that streams this array.
  bool endsEarly = false;
  /// Ports with the same number other than 0 may overlap.
  unsigned aliasGroup = 0;

  const char *masterBundle = "";
  unsigned maxReadBurst = 256, maxWriteBurst = 256;
  /// Holds the port, or an `m_axi` port's base address.
  const char *liteBundle = "";
  unsigned inputOffset = 0, outputOffset = 0;
  /// The distance between elements in `s_axilite`; what an `m_axi` base is a multiple of.
  unsigned stride = 0;

  /// Constants that the kernel compares the port with.
  List<int64_t> landmarks = {};
  /// The least and the greatest value that the kernel's assertions allow, or nothing.
  List<int64_t> asserted = {};
};

enum class Control { Handshake, Chain, None };

struct Design {
  const char *symbol;
  /// The user's own kernel, or null where that is not linked in.
  void (*source)();
  Control control;
  /// The `s_axilite` bundle that holds the control register, or empty for pins.
  const char *controlBundle;
  /// Calls a function that has the kernel's signature; `arguments` are as for `call`.
  void (*invoke)(void *function, void **arguments);
  List<Port> ports;
  /// Array sizes and loop bounds: likely limits of the inputs.
  List<int64_t> landmarks = {};
  bool prints = false;
  bool hasEndlessLoop = false;
  /// Has `hls::task`s, which go on between calls.
  bool hasTasks = false;
  /// Has those or non-blocking stream calls, so that two right machines may give different results.
  bool dependsOnTiming = false;
};

extern const Design design;

/// The value of a scalar integer port in this call.
int64_t valueOfPort(unsigned position);

inline int64_t divideDown(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

/// A member of the array of streams that starts at `first`.
void *streamAt(void *first, unsigned index);

/// Stands in for the kernel. `arguments` holds the address of each port's data.
void call(void **arguments);

} // namespace sim
} // namespace weir
