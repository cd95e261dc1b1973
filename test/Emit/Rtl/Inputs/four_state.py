#!/usr/bin/env python3
"""Runs the RTL in each of weir's output folders in Icarus Verilog, where unset bits are X.

usage: four_state.py FOLDER...

The reset lasts one cycle, handshakes are random, and input data are X whenever they are not valid.
No output may be X, except data while the signal that qualifies them is low. Two calls must end.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

# The end of a data signal's name, and that of the signal that says when it is valid.
QUALIFIERS = [
    (r"_T(DATA|KEEP|STRB|LAST|USER|ID|DEST)$", "_TVALID"),
    (r"_(AW|AR|W|R|B)(?!VALID|READY)[A-Z]+$", r"_\1VALID"),
    (r"_din$", "_write"),
    (r"_dout$", "_empty_n"),
    (r"_address(\d)$", r"_ce\1"),
    (r"_d(\d)$", r"_we\1"),
    (r"^ap_return$", "ap_done"),
    (r"$", "_ap_vld"),
]

# Answers one read burst at a time, and each write burst after its last beat.
SLAVE = """
  integer {0}_beats = 0, {0}_addresses = 0, {0}_ends = 0;
  assign {0}_ARREADY = {0}_beats == 0;
  assign {0}_RVALID = {0}_beats != 0;
  assign {0}_RLAST = {0}_RVALID ? {0}_beats == 1 : 1'bx;
  assign {0}_BVALID = {0}_addresses != 0 && {0}_ends != 0;
  assign {{{0}_RRESP, {0}_RID, {0}_BRESP, {0}_BID}} = 0;
  always @(posedge ap_clk) if (cycle != 0) begin
    if ({0}_ARVALID && {0}_ARREADY) {0}_beats <= {0}_ARLEN + 1;
    if ({0}_RVALID && {0}_RREADY) {0}_beats <= {0}_beats - 1;
    {0}_addresses <= {0}_addresses + ({0}_AWVALID && {0}_AWREADY) - ({0}_BVALID && {0}_BREADY);
    {0}_ends <= {0}_ends + ({0}_WVALID && {0}_WREADY && {0}_WLAST) - ({0}_BVALID && {0}_BREADY);
  end
"""
FROM_SLAVE = r"m_axi_.*_(ARREADY|RVALID|RLAST|BVALID|RRESP|RID|BRESP|BID)$"


def qualifier_of(name: str, names: set[str]) -> str:
    others = (re.sub(pattern, end, name, count=1) for pattern, end in QUALIFIERS)
    return next((other for other in others if other != name and other in names), "1")


def drive(name: str, width: int, names: set[str]) -> str:
    """The statements behind one input."""
    if name == "ap_clk" or re.match(FROM_SLAVE, name):
        return ""
    fixed = {"ap_rst": "cycle == 0", "ap_rst_n": "cycle != 0", "ap_start": "cycle != 0"}
    if name in fixed:
        return f"assign {name} = {fixed[name]};"
    word = "{" + ", ".join(["$random"] * (width // 32 + 1)) + "}"
    valid = qualifier_of(name, names)
    if ram := re.fullmatch(r"(.*)_q(\d)", name):
        change = f"if ({ram[1]}_ce{ram[2]}) {name}_word <= {word};"
    elif valid != "1" or re.search(r"(VALID|READY|_empty_n|_full_n)$", name):
        change = f"{name}_word <= {word};"
    else:
        return f"assign {name} = {0 if width == 64 else 24};"
    return (
        f"reg [{width - 1}:0] {name}_word{'' if ram else ' = 0'}; always @(posedge ap_clk) {change}"
        f" assign {name} = {valid} ? {name}_word : 'x;"
    )


def testbench(top: str, source: str) -> str:
    header = re.split(rf"^module {top}\b", source, flags=re.M)[1]
    header = re.sub(r"`ifdef.*?`endif", "", header[: header.index(");")], flags=re.S)
    pins = re.findall(r"(input|output)\s+logic\s*(?:\[(\d+):0\])?\s*(\w+)", header)
    names = {name for _, _, name in pins}
    lines = ["module bench;", "integer cycle = 0, calls = 0;"]
    lines += ["reg ap_clk = 0;", "always #1 ap_clk = !ap_clk;"]
    lines += [f"wire [{high or 0}:0] {name};" for _, high, name in pins if name != "ap_clk"]
    lines += [SLAVE.format(name[:-8]) for name in sorted(names) if name.endswith("_ARVALID")]
    for direction, high, name in pins:
        if direction == "input":
            lines.append(drive(name, int(high or 0) + 1, names))
        else:
            lines.append(
                f"always @(posedge ap_clk) if (cycle != 0 && {qualifier_of(name, names)}"
                f' && ^{name} === 1\'bx) $fatal(1, "{name} is X in cycle %0d", cycle);'
            )
    return "\n".join(lines) + f"""
  {top} design_under_test (.*);
  always @(posedge ap_clk) begin
    cycle <= cycle + 1;
    if (ap_done) calls <= calls + 1;
    if (calls == 2) $finish;
    if (cycle == 20000) $fatal(1, "the calls do not end");
  end
endmodule
"""


def main() -> None:
    for folder in map(Path, sys.argv[1:]):
        rtl = folder / "rtl"
        top = json.loads((folder / "report.json").read_text())["top"]
        (folder / "bench.sv").write_text(testbench(top, (rtl / f"{top}.sv").read_text()))
        sources = sorted(path.name for path in rtl.glob("*.sv"))
        build = ["iverilog", "-g2012", "-s", "bench", "-o", "../bench", "../bench.sv", *sources]
        subprocess.run(build, cwd=rtl, check=True)
        subprocess.run(["vvp", "-n", "../bench"], cwd=rtl, check=True)


if __name__ == "__main__":
    main()
