// The fields of each record of a kernel, listed once for the printer, the parser and `clone`.
#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/STLForwardCompat.h>

#include <tuple>

namespace weir {

template <typename Record> struct Fields;

template <typename T>
concept HasFields = requires { Fields<T>::names; };

// WEIR_MEMBERS(a, b) gives `record.a, record.b`, for up to 64 names.
#define WEIR_CALL ()
#define WEIR_RESCAN4(...) __VA_ARGS__
#define WEIR_RESCAN16(...) WEIR_RESCAN4(WEIR_RESCAN4(WEIR_RESCAN4(WEIR_RESCAN4(__VA_ARGS__))))
#define WEIR_RESCAN32(...) WEIR_RESCAN16(WEIR_RESCAN16(WEIR_RESCAN16(WEIR_RESCAN16(__VA_ARGS__))))
#define WEIR_RESCAN(...) WEIR_RESCAN32(WEIR_RESCAN32(WEIR_RESCAN32(WEIR_RESCAN32(__VA_ARGS__))))
#define WEIR_NEXT() WEIR_MEMBER
#define WEIR_MEMBER(first, ...) record.first __VA_OPT__(, WEIR_NEXT WEIR_CALL(__VA_ARGS__))
#define WEIR_MEMBERS(...) WEIR_RESCAN(WEIR_MEMBER(__VA_ARGS__))
#define WEIR_LEADING(...) __VA_ARGS__ __VA_OPT__(, )

/// The fields in parentheses have syntax of their own, and the rest are printed as `{key=value}`.
/// The structured binding stops the build when a record gains a field that is in neither list.
#define WEIR_FIELDS(Record, syntactic, ...)                                                        \
  template <> struct Fields<Record> {                                                              \
    static constexpr llvm::StringLiteral names = #__VA_ARGS__;                                     \
    static auto of(auto &record) { return std::tie(WEIR_MEMBERS(__VA_ARGS__)); }                   \
    static void listEachFieldInFieldsH(const Record &record) {                                     \
      [[maybe_unused]] const auto &[WEIR_LEADING syntactic __VA_ARGS__] = record;                  \
    }                                                                                              \
  }

WEIR_FIELDS(Kernel, (name, ports, pragmas, memories, channels, loopInfos, taskInfos, lanes, body),
            location, namespaces, symbol, typeDefinitions, sourceFiles, control, controlBundle,
            hasLowReset, resetsStatics, pipelinePragma, requestedII, reductions, floatAddLatency,
            calls, topPragmas, overruns, cores, frameCount);
WEIR_FIELDS(Pragma, (name), options, location, settings, variable, problem, isOwn);
WEIR_FIELDS(Pragma::Option, (), key, value, text);
WEIR_FIELDS(Port, (name), rtlName, location, declaration, passing, protocol, element, shape, isRead,
            isWritten, promised, memory, channel, splits, extents, isRegistered, bundle,
            offsetBundle, registerOffset, outputRegisterOffset, maxReadBurst, maxWriteBurst,
            readsOutstanding, writesOutstanding, isVolatile, isReinterpreted, isAddressUsed,
            endsEarly, isSequential, isBram, aliasGroup, maxBeatBits, elementsPerBeat,
            gathersStores, pragmas);
WEIR_FIELDS(Memory, (name, element, dimensions, role), location, isSigned, port, isStatic, contents,
            requestedSplits, allowsAutomaticBanking, isIndexedByUnroll, isPromoted, reuse,
            storageImpl, requestedDepth, storage, readLatency, isReset, replacement, pragmas,
            declaredIn);
WEIR_FIELDS(Channel, (name, element, depth), location, port, requestedDepth, sizing, handsOver,
            members, pragmas, isDeclared, isStatic, scope, dropsLeftovers, isSerialized, safeDepth,
            vitisMargin, declaredIn);
WEIR_FIELDS(LoopInfo, (name), indexName, location, pipelinePragma, requestedII, pipelineOff,
            unrollPragma, unrollFactor, flattenOff, isHelper, maxTripsHint, dependences, absorbed,
            knownTrips, isLeftToFlatten, pragmas, copies, repeatsCall, plainSums,
            startsWithPrevious);
WEIR_FIELDS(TaskInfo, (name), location, after, calls, pragmas, function, callee,
            startsWithPrevious);
WEIR_FIELDS(Lane, (id, count), origin);
WEIR_FIELDS(Op,
            (opcode, type, operands, predicate, lanes, value, port, memory, channel, loop, lane,
             combiner, inBurst, text, tasks, name, isStatic),
            id, range, isWriteBurst, pragma, constraints, core, location);

WEIR_FIELDS(Constraint, (), pragma, scope, around);
WEIR_FIELDS(Core, (logic), name, latency, interval, setup, isSigned);
WEIR_FIELDS(DataType, (), kind, spelling, bits, bytes, isSigned, fields, count, bitStride,
            isAxisPacket);
WEIR_FIELDS(DataType::Field, (), name, bitOffset, byteOffset, type);
WEIR_FIELDS(DependenceFact, (), memory, kind, distance, pragma);
WEIR_FIELDS(Extent, (), terms, divisor, isTest, isStated);
WEIR_FIELDS(Extent::Term, (), coefficient, factors, parts);
WEIR_FIELDS(ReductionRequest, (), variable, order, pragma, isApplied);
WEIR_FIELDS(Schedule, (slots), pipelines, callII);
WEIR_FIELDS(Schedule::Pipeline, (), loop, ii, depth, limit);
WEIR_FIELDS(Schedule::Slot, (), cycle, latency, port, unit);
WEIR_FIELDS(Split, (), kind, factor);

/// Calls `visit(key, field of each record)` for every field that is printed as an attribute.
template <typename Record, typename... Others>
void forEachField(auto &&visit, Record &record, Others &...others) {
  using List = Fields<std::remove_const_t<Record>>;
  llvm::StringRef names = List::names;
  const auto visitAt = [&](auto index) {
    const auto [name, rest] = names.split(", ");
    names = rest;
    visit(name, std::get<index>(List::of(record)), std::get<index>(List::of(others))...);
  };
  [&]<size_t... Indices>(std::index_sequence<Indices...>) {
    (visitAt(std::integral_constant<size_t, Indices>()), ...);
  }(std::make_index_sequence<std::tuple_size_v<decltype(List::of(record))>>());
}

/// Calls `visit(that list of each kernel)` for every list of records.
void forEachRecordList(auto &&visit, auto &...kernels) {
  visit(kernels.pragmas...);
  visit(kernels.ports...);
  visit(kernels.memories...);
  visit(kernels.channels...);
  visit(kernels.loopInfos...);
  visit(kernels.taskInfos...);
  visit(kernels.lanes...);
}

template <typename T>
concept IsOptional = std::same_as<T, std::optional<typename T::value_type>>;

template <typename T>
concept IsList = !std::same_as<T, std::string> && requires(T list) { list.emplace_back(); };

} // namespace weir
