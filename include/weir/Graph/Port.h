#pragma once

#include "weir/Graph/Interval.h"
#include "weir/Support/Diagnostics.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weir {

struct Channel;
struct Memory;
struct Port;

/// A `#pragma` or directive as it was given. `auditPragmas` says what became of it.
struct Pragma {
  struct Option {
    /// In lower case, also where the source has only the value.
    std::string key;
    std::string value;
    /// As it stands in `options`.
    std::string text;
  };

  /// In lower case: "pipeline".
  std::string name;
  /// What follows the name, with constants evaluated and without `variable=`.
  std::string options;
  Location location;
  /// The same as `options`, one by one.
  std::vector<Option> settings;
  /// What `variable=` says, for messages.
  std::string variable;
  /// Why it is malformed or misplaced, if it is. It is then attached to nothing.
  std::string problem;
  /// `#pragma weir`, not `#pragma HLS`.
  bool isOwn = false;

  const Option *find(std::string_view key) const {
    for (const Option &option : settings)
      if (option.key == key)
        return &option;
    return nullptr;
  }
  /// Whether a flag is present and not set to false.
  bool has(std::string_view key) const { return find(key) && find(key)->value != "false"; }
};

/// The pragmas that concern an object. They stay with its copies.
using Pragmas = std::vector<const Pragma *>;

/// A C++ type at a port: its layout in host memory and in the word that hardware moves.
struct DataType {
  enum class Kind { Bool, Integer, Enum, ApInt, ApFixed, Float, Struct, Array };
  struct Field;

  Kind kind = Kind::Integer;
  /// Canonical, qualified and without `const`: "ap_uint<8>". Empty for an array.
  std::string spelling;
  unsigned bits = 0;
  unsigned bytes = 0;
  bool isSigned = false;
  /// Members of a struct. An array has one field, its element, repeated `count` times at a
  /// stride of that element's `bits` and `bytes`, or of `bitStride` where that is set.
  std::vector<Field> fields;
  uint64_t count = 0;
  unsigned bitStride = 0;
  /// `hls::axis` and its aliases: the fields go to TDATA, TKEEP, TLAST and so on by name.
  bool isAxisPacket = false;
};

struct DataType::Field {
  std::string name;
  unsigned bitOffset = 0;
  unsigned byteOffset = 0;
  DataType type;
};

/// How one source dimension is divided among banks.
struct Split {
  enum class Kind { None, Cyclic, Block, Complete };

  Kind kind = Kind::None;
  /// The number of banks; the size of the dimension for `Complete`.
  uint64_t factor = 1;

  bool operator==(const Split &) const = default;
};

/// A size set at run time: a sum of products of scalar input ports.
struct Extent {
  struct Term {
    int64_t coefficient = 0;
    std::vector<const Port *> factors;
    /// Further factors, as if in parentheses. These may be negative.
    std::vector<Extent> parts;
  };
  std::vector<Term> terms;
  /// The sum is divided by this, rounding down, and clamped to the declared size.
  int64_t divisor = 1;
  /// Makes one of `parts` a comparison: 0 where its sum is negative, and 1 elsewhere.
  bool isTest = false;
  /// From `#pragma weir extent`, so it may include padding that the source never touches.
  bool isStated = false;
};

enum class Protocol {
  None,
  Valid,
  OutValid,
  Ack,
  Handshake,
  Memory,
  Fifo,
  Axis,
  AxiLite,
  AxiMaster
};

enum class BlockProtocol { Handshake, Chain, None };

/// One argument of the top function, or its result.
struct Port {
  enum class Passing { Value, Reference, Pointer, Array, Stream, Return };

  std::string name;
  /// `name`, or what `name=` asked for, with `_r` where Vitis or Verilog reserves it.
  std::string rtlName;
  Location location;
  /// The C++ parameter, with `$` for its name: "const short $[8][4]". For the result, its type.
  std::string declaration;
  Passing passing = Passing::Value;
  Protocol protocol = Protocol::None;
  DataType element;
  /// Source dimensions: empty for a scalar. `depth=` for a pointer, or 0 where none is known.
  std::vector<uint64_t> shape;
  bool isRead = false;
  bool isWritten = false;
  /// The source uses it through `volatile`: each access happens, in order. Such a scalar whose
  /// protocol has a handshake has a channel, with a word for each access.
  bool isVolatile = false;
  /// `element` is what the kernel accesses, and not what `declaration` points to, as for `void *`.
  bool isReinterpreted = false;
  /// The kernel looks at this `m_axi` port's base address, which is an `Input` of 64 bits.
  bool isAddressUsed = false;
  /// The values that asserts allow a by-value scalar.
  Range promised;

  /// A by-value scalar is an `Input` operation and has neither. Other scalars and arrays have a
  /// memory, streams a channel. An array under `Axis` or `Fifo` starts with a memory, which the
  /// passes replace by a channel.
  Memory *memory = nullptr;
  Channel *channel = nullptr;

  /// For each source dimension, or empty. Banks are named `rtlName_i_j`, with one index for
  /// each split dimension; a word's address is row-major in what remains.
  std::vector<Split> splits;
  /// For a streamed array whose size is set at run time: the size of each dimension. Else empty.
  std::vector<Extent> extents;
  /// Data can end the loop over this streamed array: it moves only up to the last element used.
  bool endsEarly = false;
  /// A pragma promises that each access of this streamed array is of its next element.
  bool isSequential = false;

  bool isRegistered = false;
  /// The `m_axi` or `s_axilite` bundle.
  std::string bundle;
  /// The `s_axilite` bundle that holds an `m_axi` port's base address. Empty for
  /// `offset=direct`, where the address is a 64-bit input named `rtlName`.
  std::string offsetBundle;
  /// Byte address of its register (of an `m_axi` port's base address) in `s_axilite`.
  std::optional<unsigned> registerOffset;
  /// For a register that is both read and written, the address of the output half.
  std::optional<unsigned> outputRegisterOffset;
  unsigned maxReadBurst = 16;
  unsigned maxWriteBurst = 16;
  unsigned readsOutstanding = 16;
  unsigned writesOutstanding = 16;
  /// `max_widen_bitwidth`, and how many elements a beat of this `m_axi` port then holds.
  unsigned maxBeatBits = 0;
  unsigned elementsPerBeat = 1;
  /// The master joins single stores to consecutive elements into bursts as they come.
  bool gathersStores = false;
  /// A `Memory` port with the pins of `mode=bram`.
  bool isBram = false;
  /// Ports with the same number other than 0 may reach the same memory.
  unsigned aliasGroup = 0;
  Pragmas pragmas;
};

} // namespace weir
