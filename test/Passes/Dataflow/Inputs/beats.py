"""usage: beats.py TRACE.vcd PORT    Counts the beats of an axis port, and their longest gap."""

import sys

wanted = ("ap_clk", sys.argv[2] + "_TVALID", sys.argv[2] + "_TREADY")
codes: dict[str, str] = {}
before: dict[str, bool] = {}
now: dict[str, bool] = {}
beats, cycle = [], 0
for line in open(sys.argv[1]):
    words = line.split()
    if words[:1] == ["$var"] and words[4] in wanted:
        codes.setdefault(words[4], words[3])
    elif line[0] in "01":
        now[line[1:].strip()] = line[0] == "1"
    elif line[0] == "#":
        clock, valid, ready = (codes[name] for name in wanted)
        if now.get(clock) and not before.get(clock):
            cycle += 1
            if before.get(valid) and before.get(ready):
                beats.append(cycle)
        before = dict(now)
print(len(beats), "beats, at most", max(b - a for a, b in zip(beats, beats[1:])), "cycles apart")
