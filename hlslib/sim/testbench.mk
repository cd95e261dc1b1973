# Tests ../rtl against ../hls in Verilator. Needs make, Verilator and a C++ compiler, but not weir.
#
#     make                          seeded random inputs
#     make TB="../../tb.cpp"        your own main(); CXXFLAGS adds options, ARGS its arguments
#     make STALL=30 SEED=7          withhold valid and ready at random
#     make TRACE=trace.vcd          write a waveform
#
# The including Makefile sets KERNEL, TOP, SYMBOL and MATH.

VERILATOR ?= verilator
STALL ?= 0
SEED ?= 1

verilator_include = $(shell $(VERILATOR) --getenv VERILATOR_ROOT)/include
flags = -std=c++17 -O1 -w -fPIC -ffp-contract=off -fwrapv -fno-strict-aliasing -Ihlslib
flags += $(if $(MATH),-fno-builtin -frounding-math)
runtime = $(wildcard hlslib/sim/*.cpp)
verilated = verilated.cpp verilated_threads.cpp verilated_vcd_c.cpp
model = build/model$(if $(TRACE),-traced)

.PHONY: test clean
test: build/runtime.o build/hls.so $(model).so
	$(CXX) $(flags) $(CXXFLAGS) design.cpp $(MATH) $(TB) build/runtime.o -o build/test \
	  -rdynamic -Wl,--wrap=main,--wrap=$(SYMBOL) $(LDFLAGS) $(LDLIBS) -ldl -pthread
	WEIR_SIM_STAGE=rtl WEIR_SIM_REFERENCE=hls WEIR_SIM_HLS=build/hls.so WEIR_SIM_MODEL=$(model).so \
	  WEIR_SIM_IMAGES=../rtl WEIR_SIM_TESTBENCH=$(if $(TB),1,0) WEIR_SIM_STALL=$(STALL) \
	  WEIR_SIM_SEED=$(SEED) WEIR_SIM_TRACE=$(TRACE) build/test $(ARGS)

clean:
	rm -rf build

build/runtime.o: $(runtime) $(wildcard hlslib/sim/*.h)
	mkdir -p build
	printf '#include "%s"\n' $(runtime) | $(CXX) $(flags) -I. -x c++ -c - -o $@

# Random inputs are drawn again if they trip a check, or make the kernel run too many blocks.
build/hls.so: $(wildcard ../hls/*.cpp ../hls/*.h)
	mkdir -p build
	$(CXX) $(flags) -fsanitize=bounds -fsanitize-undefined-trap-on-error \
	  -fsanitize-coverage=trace-pc -shared -Wl,--dynamic-list=hlslib/sim/shared-symbols.txt \
	  ../hls/$(KERNEL).cpp -o $@

$(model).so: $(wildcard ../rtl/*.sv *.sv)
	rm -rf $(model) && mkdir -p $(model)
	$(VERILATOR) -f hlslib/sim/verilator.f $(if $(TRACE),--trace) --Mdir $(model) \
	  $(addprefix -f ,$(wildcard ../rtl/rolled.f)) --top-module $(TOP)_pins -F ../rtl/files.f $(wildcard *.sv)
	grep -E 'VL_(IN|OUT)[0-9W]*\(&' $(model)/Vdut.h > $(model)/signals.inc
	printf '#include "%s"\n' $(verilated) $(model)/*.cpp hlslib/sim/model.inc | \
	  $(CXX) $(flags) -I. -I$(model) -I"$(verilator_include)" -I"$(verilator_include)/vltstd" \
	  -DVM_TRACE=$(if $(TRACE),1,0) -DVL_USER_STOP -DVL_USER_FINISH -DVL_USER_FATAL -DVL_USER_WARN \
	  -shared -x c++ - -o $@ -pthread
