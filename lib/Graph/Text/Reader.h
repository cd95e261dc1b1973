#pragma once

#include "Syntax.h"

#include <map>

namespace weir::text {

/// Reads the tokens and attribute values of a graph's text, line by line. Whatever it cannot read
/// fails with an error at that place.
class Reader {
public:
  Reader(llvm::StringRef text, std::string_view file, Kernel &target);

  /// Moves to the next line that is not blank, if the present one has been read to its end.
  bool nextLine();
  void skipLine() { rest = {}; }
  void rewind();
  bool isAtEnd() { return skipSpace(), rest.empty(); }

  /// A place within the present line.
  using Mark = llvm::StringRef;
  Mark mark() const { return rest; }
  void returnTo(Mark place) { rest = place; }

  Location here();
  [[noreturn]] static void refuse(Location where, std::string message);
  [[noreturn]] void expected(llvm::StringRef what);

  bool isAt(llvm::StringRef token);
  bool accept(llvm::StringRef token);
  void expect(llvm::StringRef token);
  /// Letters, digits and underscores; empty if there are none.
  llvm::StringRef word();
  /// A word, or any text in quotes.
  std::string name();
  Type type();
  llvm::APInt constant(Type type);

  /// Adds the record that the next tokens name to `records`.
  template <typename Record> Record &declare(std::deque<Record> &records) {
    const Location where = here();
    Record &record = records.emplace_back();
    if (!declared.try_emplace({keywordOf<Record>, identify(record)}, &record).second)
      refuse(where, "this name is declared twice");
    return record;
  }

  template <typename Record> Record &reference() {
    const Location where = here();
    Record named;
    const std::pair key(llvm::StringRef(keywordOf<Record>), identify(named));
    // A loop or task that has no attributes needs no declaration.
    if constexpr (std::same_as<Record, LoopInfo>)
      if (!declared.contains(key))
        declared[key] = &kernel.loopInfos.emplace_back(named);
    if constexpr (std::same_as<Record, TaskInfo>)
      if (!declared.contains(key))
        declared[key] = &kernel.taskInfos.emplace_back(named);
    if (!declared.contains(key))
      refuse(where, "no " + key.first.str() + " of this name is declared");
    return *static_cast<Record *>(declared[key]);
  }

  /// Reads `{key=value, ...}`, if that comes next.
  template <typename Record> void attributes(Record &record) {
    if (!accept("{"))
      return;
    const Nesting nesting(*this);
    separated("}", [&] {
      const Location where = here();
      const llvm::StringRef key = word();
      bool isKnown = false;
      forEachField(
          [&]<typename T>(llvm::StringRef name, T &field) {
            if (name != key)
              return;
            isKnown = true;
            if constexpr (std::same_as<T, bool>)
              if (field = true; !isAt("="))
                return;
            expect("=");
            read(field);
          },
          record);
      if (!isKnown)
        refuseWord(where, key, llvm::to_vector(llvm::split(Fields<Record>::names, ", ")));
    });
  }

  /// Calls `readItem` for each item of a comma-separated list, and passes `closer`.
  void separated(llvm::StringRef closer, llvm::function_ref<void()> readItem);

  void read(bool &value);
  void read(std::string &value);
  void read(Location &location);
  void read(Interval &range);
  void read(Table &table);

  template <typename T> void read(T &value) {
    if constexpr (std::is_pointer_v<T>) {
      value = accept("none") ? nullptr : &reference<std::remove_cvref_t<decltype(*value)>>();
    } else if constexpr (std::is_enum_v<T>) {
      constexpr auto names = enumeratorNames<T>();
      value = static_cast<T>(choice({names.begin(), llvm::find(names, "")}));
    } else if constexpr (IsOptional<T>) {
      if (accept("none"))
        value.reset();
      else
        read(value.emplace(typename T::value_type()));
    } else if constexpr (IsList<T>) {
      expect("[");
      value.clear();
      separated("]", [&] {
        if (isAt("none"))
          expected("an element");
        read(value.emplace_back());
      });
    } else if constexpr (HasFields<T>) {
      if (!isAt("{"))
        expected("'{'");
      attributes(value);
    } else {
      value = static_cast<T>(number(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    }
  }

  Wide number(Wide least, Wide most);
  /// The place among `words` of the one that comes next.
  size_t choice(llvm::SmallVector<llvm::StringRef> words);

  /// Bounds the recursion of the parser, and of whatever walks its result.
  class Nesting {
  public:
    explicit Nesting(Reader &owner);
    Nesting(const Nesting &) = delete;
    ~Nesting() { --reader.depth; }

  private:
    Reader &reader;
  };

private:
  [[noreturn]] static void refuseWord(Location where, llvm::StringRef word,
                                      llvm::ArrayRef<llvm::StringRef> valid);
  void skipSpace();

  /// Reads a record's name into it, and returns what tells it from others of its kind.
  std::string identify(Lane &lane);
  std::string identify(std::string &recordName);
  std::string identify(auto &record) { return identify(record.name); }

  Kernel &kernel;
  llvm::StringRef whole;
  llvm::StringRef laterLines;
  /// What is left of the present line.
  llvm::StringRef rest;
  const char *lineStart = nullptr;
  Location position;
  unsigned depth = 0;
  std::map<std::pair<llvm::StringRef, std::string>, void *> declared;
};

} // namespace weir::text
