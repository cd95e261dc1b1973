// Frames on AXI-Stream. Each value takes `Slot` bits, and a frame ends with its last beat.
#pragma once

#include <weir/detail/hide_macros.h>

#include "tensor.h"
#include <ap_axi_sdata.h>

namespace weir {
namespace detail {

/// The lanes next to a port with `slots` values a beat: a divisor of the frame that the beat can
/// fill, or else the whole frame.
constexpr int lanesAtPort(int channels, int values, int slots, int given) {
  const int inPixel = lanesFor(channels, values, given);
  const int lanes = values / inPixel <= interval ? inPixel : lanesFor(values, values, given);
  if (lanes <= slots)
    return lanes;
  const int least = lanesFor(values, values);
  int most = least <= slots ? least : slots;
  while (values % most != 0)
    --most;
  // A short frame is collected whole where that is the only way to keep up with the port.
  const bool isSlow = values / most > interval && values / most > divideUp(values, slots);
  return isSlow && (values <= 1024 || divideUp(values, slots) <= interval) ? values : most;
}

} // namespace detail

/// Takes frames from a stream, whose TLAST it ignores.
template <class T, int Slot, int Height, int Width, int Channels, class Word>
auto receive(hls::stream<Word> &stream, unsigned frames) {
  constexpr int bits = Word::Type_data::width, slots = bits / Slot;
  constexpr int values = Height * Width * Channels;
  constexpr int least = detail::lanesAtPort(Channels, values, slots, detail::gcd(Channels, slots));
  // A dense layer waits for its whole vector, so that comes at twice the rate if the port allows.
  constexpr int eager = detail::lanesFor(values, 2L * values, least);
  constexpr int lanes = Height * Width == 1 && eager <= slots ? eager : least;
  using Y = Tensor<T, Height, Width, Channels, lanes>;
  const auto unpack = [](const auto &word) {
    return detail::makeBeat<typename Y::Word>(
        [&](int lane) { return ap_uint<Slot>(word(lane * Slot + Slot - 1, lane * Slot)); });
  };

  return Y(frames, [&](auto &out) {
    if constexpr (lanes > slots) {
      constexpr int beats = detail::divideUp(values, slots);
      ap_uint<beats * bits> frame = 0;
      for (int i = 0; i < beats; ++i) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        frame = (stream.read().data, frame(beats * bits - 1, bits));
      }
      out.write(unpack(frame));
    } else {
      constexpr int unit = detail::gcd(lanes, slots);
      ap_uint<bits> held = 0;
      for (int i = 0; i < values / lanes; ++i) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        // The lanes may start in the beat that is held and end in the next.
        const unsigned last = unsigned((i + 1) * (lanes / unit) - 1) % (slots / unit);
        const ap_uint<bits> before = held;
        if (last < lanes / unit)
          held = stream.read().data;
        const ap_uint<2 * bits> both = (held, before);
        const ap_uint<2 * bits> from = both >> (slots - lanes + unit) * Slot;
        out.write(unpack(ap_uint<lanes * Slot>(from >> last * (unit * Slot))));
      }
    }
  });
}

namespace detail {

template <int Slot, class X, class Word> void transmit(X &x, hls::stream<Word> &stream) {
  constexpr int bits = Word::Type_data::width, slots = bits / Slot;
  constexpr int beats = divideUp(X::values, slots), parts = X::values / X::lanes;
  const auto pack = [](typename X::Word beat) {
    return makeBeat<Beat<ap_uint<Slot>, X::lanes>>([&](int lane) { return beat[lane]; }).bits;
  };
  const auto write = [&](ap_uint<bits> data, bool isLast) {
    Word word;
    word.data = data;
    word.keep = word.strb = -1;
    word.last = isLast;
    stream.write(word);
  };

  for (unsigned count = 0; count < x.frames; ++count)
    if constexpr (parts == 1) {
      auto frame = pack(x.stream.read());
      for (int i = 0; i < beats; ++i) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        write(frame, i == beats - 1);
        frame >>= bits;
      }
    } else {
      constexpr int unit = gcd(X::lanes, slots);
      // The last lanes may spill into a beat of their own.
      constexpr int steps = parts + ((parts - 1) * X::lanes / slots != beats - 1);
      ap_uint<bits> held = 0;
      for (int i = 0; i < steps; ++i) {
        WEIR_PRAGMA(HLS pipeline II = 1)
        const unsigned first = unsigned(i * (X::lanes / unit)) % (slots / unit);
        ap_uint<bits + (X::lanes - unit) * Slot> both = 0;
        if (i < parts)
          both = pack(x.stream.read());
        both = both << first * (unit * Slot) | held;
        const bool isFull = first >= (slots - X::lanes) / unit;
        if (isFull || i == steps - 1)
          write(both, i == steps - 1);
        held = isFull ? both >> bits : both;
      }
    }
}

} // namespace detail

/// Gives frames to a stream. The last beat of each has TLAST, and is filled up with zeros.
template <int Slot, class X, class Word> void send(X &x, hls::stream<Word> &stream) {
  WEIR_PRAGMA(HLS dataflow)
  constexpr int slots = Word::Type_data::width / Slot;
  constexpr int lanes =
      X::lanes <= slots || X::lanes == X::values
          ? X::lanes
          : detail::lanesAtPort(X::values, X::values, slots, detail::gcd(X::lanes, slots));
  auto &&in = detail::withLanes<lanes>(x);
  detail::transmit<Slot>(in, stream);
}

} // namespace weir

#include <weir/detail/restore_macros.h>
