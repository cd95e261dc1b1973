"""A main() for any generated kernel, which prints what it gives for fixed inputs."""

from .program import Kernel, Port, dimensions, includes, result_of, signature, top_ports

PRELUDE = """
#include <ap_fixed.h>
#include <stdio.h>

static uint64_t nextRandom() {
  static uint64_t state = 88172645463325252ULL;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  const uint64_t edges[] = {0, 1, ~0ULL, 0x80, 0x8000, 0x80000000, 1ULL << 63};
  return state % 23 < 7 ? edges[state % 23] : state >> state % 5;
}

template <int W, bool S> void fillBits(ap_int_base<W, S> &x) {
  for (int bit = 0; bit < W; bit += 64)
    x.range(bit + 63 < W ? bit + 63 : W - 1, bit) = (unsigned long long)nextRandom();
}
template <int W, bool S> void showBits(ap_int_base<W, S> x) {
  for (int bit = 0; bit < W; bit += 64)
    printf("%llx ", (unsigned long long)x.range(bit + 63 < W ? bit + 63 : W - 1, bit).to_uint64());
}

template <class T> void fill(T &x) { x = T(nextRandom()); }
template <class T> void show(const T &x) { printf("%llx ", (unsigned long long)x); }
void fill(float &x) { x = int(nextRandom() % 4001) / 16.0f - 125; }
void fill(double &x) { x = int(nextRandom() % 4001) / 7.0 - 285; }
void show(float x) { printf("%a ", x == x ? x : 0.125); }
void show(double x) { printf("%a ", x == x ? x : 0.125); }
template <int W> void fill(ap_int<W> &x) { fillBits(x); }
template <int W> void fill(ap_uint<W> &x) { fillBits(x); }
template <int W> void show(const ap_int<W> &x) { showBits<W, true>(x); }
template <int W> void show(const ap_uint<W> &x) { showBits<W, false>(x); }
#define FIXED(T) \\
  template <int W, int I, ap_q_mode Q, ap_o_mode O> \\
  void fill(T<W, I, Q, O> &x) { x.range() = ap_uint<W>(nextRandom()); } \\
  template <int W, int I, ap_q_mode Q, ap_o_mode O> \\
  void show(const T<W, I, Q, O> &x) { show(ap_uint<W>(x.range())); }
FIXED(ap_fixed)
FIXED(ap_ufixed)
template <class T, size_t N> void fill(T (&x)[N]) { for (T &each : x) fill(each); }
template <class T, size_t N> void show(const T (&x)[N]) { for (const T &each : x) show(each); }
"""


def steps_for(name: str, port: Port) -> tuple[str, str, str]:
    """How an argument is declared, set before a call and printed after it."""
    parts = " ".join(f"$(x{member});" for member in port.members or [""])
    fill, show = parts.replace("$", "fill"), parts.replace("$", "show")
    if port.kind.endswith("stream"):
        declared = f"hls::stream<{port.element}> {name};"
        if port.kind == "output stream":
            return declared, "", f"while (!{name}.empty()) {{ auto x = {name}.read(); {show} }}"
        return (
            declared,
            f"while ({name}.size() < 4096) {{ {port.element} x; {fill} {name}.write(x); }}",
            f"show({name}.size());",
        )
    declared = f"static {port.element} {name}{dimensions(port.shape)};"
    if port.bounds:
        return (
            declared,
            f"{name} = {port.bounds[0]} + nextRandom() % {port.bounds[1] - port.bounds[0] + 1};",
            "",
        )
    each = f"for (auto &x : {name}) {{" if port.shape else f"{{ auto &x = {name};"
    return declared, f"{each} {fill} }}", f"{each} {show} }}"


def driver_for(kernels: list[Kernel]) -> str:
    ports = [(f"argument{index}", port) for index, (_, port) in enumerate(top_ports(kernels))]
    steps = [steps_for(name, port) for name, port in ports]
    lines = [kernel.types for kernel in kernels] + [
        signature("kernel", ports, returns=True) + ";",
        "int main() {",
    ]
    lines += (
        [step[0] for step in steps]
        + ["for (int call = 0; call < 6; ++call) {"]
        + [step[1] for step in steps]
    )
    result = result_of(ports)
    arguments = ", ".join(name for name, port in ports if (name, port) != result)
    lines += (
        [f"{result[0] + ' = ' if result else ''}kernel({arguments});"]
        + [step[2] + ' puts("");' for step in steps]
        + ["}", "}"]
    )
    return includes("ap_axi hls::stream") + PRELUDE + "\n".join(lines) + "\n"
