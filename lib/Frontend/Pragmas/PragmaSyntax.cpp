#include "PragmaSyntax.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::frontend {
namespace {

using Kind = PragmaOption::Kind;
using Words = llvm::SmallVector<llvm::StringRef, 8>;

/// Options are `flag`, `number#`, `variable&`, `word=` or `word=this|that`, whose values may
/// also stand alone. A leading `!` makes one required.
struct Grammar {
  llvm::StringRef name;
  llvm::StringRef options;
};

constexpr Grammar vitisGrammars[] = {
    {"aggregate", "!variable& compact=bit|byte|none|auto"},
    {"alias", "ports= offset= distance#"},
    {"allocation", "type=function|operation|core instances= limit#"},
    {"array_map", "variable& instance= offset# mode=horizontal|vertical"},
    {"array_partition", "!variable& type=block|cyclic|complete factor# dim# off"},
    {"array_reshape", "!variable& type=block|cyclic|complete factor# dim# off object"},
    {"array_stencil", "!variable& off"},
    {"bind_op", "!variable& !op= impl= latency#"},
    {"bind_storage", "!variable& type= impl= latency#"},
    {"cache", "port= lines# depth# ports# l2_lines# off"},
    {"clock", "domain="},
    {"data_pack", "variable& instance= byte_pad=struct_level|field_level"},
    {"dataflow", "disable_start_propagation interval#"},
    {"dependence", "variable& class=array|pointer type=inter|intra direction=raw|war|waw "
                   "distance# dependent=true|false"},
    {"disaggregate", "!variable&"},
    {"expression_balance", "off"},
    {"extract", ""},
    {"function_instantiate", "!variable="},
    {"inline", "off recursive region self all"},
    {"interface",
     "mode=ap_none|ap_stable|ap_vld|ap_ovld|ap_ack|ap_hs|ap_fifo|ap_memory|bram|axis|s_axilite|"
     "m_axi|ap_ctrl_hs|ap_ctrl_chain|ap_ctrl_none|ap_auto !port= name= bundle= offset= depth# "
     "register register_mode=forward|reverse|both|off storage_type= storage_impl= latency# clock= "
     "num_read_outstanding# num_write_outstanding# max_read_burst_length# max_write_burst_length# "
     "max_widen_bitwidth# channel# alignment_byte_size# direct_io autorestart address_mode= "
     "interrupt#"},
    {"latency", "min# max#"},
    {"loop_flatten", "off"},
    {"loop_merge", "force"},
    {"loop_tripcount", "min# max# avg#"},
    {"occurrence", "cycle# off"},
    {"performance", "target_ti= target_tl= assume_ti= assume_tl= unit= scope="},
    {"pipeline", "ii# off rewind enable_flush style=stp|flp|frp"},
    {"protocol", "mode=floating|fixed"},
    {"region", ""},
    {"reset", "!variable& off"},
    {"resource", "!variable& core= impl=uram|block|distributed|auto latency# metadata="},
    {"shared", "!variable&"},
    {"stable", "!variable& off"},
    {"stream", "!variable& depth# type=fifo|pipo|shared|unsync off dim#"},
    {"top", "name="},
    {"unroll", "factor# skip_exit_check off region complete partial"},
};

constexpr Grammar ownGrammars[] = {
    {"extent", "!variable& !dim# !size#"},
    {"fence", "!variable&"},
    {"partition", "!variable& !off"},
    {"reduce", "!variable& !order=source|any|exact"},
    {"reuse", "!variable& off"},
    {"sequential", "!variable&"},
    {"transform", "loop= cascade split distribute fuse block# overlap order= lanes# copy= tasks "
                  "keep= interval# dsp_bits#"},
    {"wait", ""},
};

struct Rule {
  llvm::StringRef key;
  Kind kind = Kind::Flag;
  bool isRequired = false;
  Words choices;
};

llvm::ArrayRef<Grammar> grammarsFor(const SourcePragma &pragma) {
  return pragma.isOwn ? llvm::ArrayRef<Grammar>(ownGrammars) : vitisGrammars;
}

std::vector<Rule> rulesFor(const SourcePragma &pragma) {
  Words words;
  for (const Grammar &grammar : grammarsFor(pragma))
    if (grammar.name == pragma.name)
      grammar.options.split(words, ' ', -1, false);
  std::vector<Rule> rules;
  for (llvm::StringRef word : words) {
    Rule &rule = rules.emplace_back();
    rule.isRequired = word.consume_front("!");
    rule.key = word.take_front(word.find_first_of("#&="));
    llvm::StringRef rest = word.drop_front(rule.key.size());
    if (rest.consume_front("="))
      rule.kind = Kind::Word;
    else if (!rest.empty())
      rule.kind = rest == "#" ? Kind::Number : Kind::Variable;
    if (rule.kind == Kind::Word)
      rest.split(rule.choices, '|', -1, false);
  }
  return rules;
}

std::optional<Rule> ruleFor(const SourcePragma &pragma, llvm::StringRef word, bool isBare) {
  const std::string lower = word.lower();
  const std::vector<Rule> rules = rulesFor(pragma);
  for (const Rule &rule : rules)
    if (rule.key == lower && (!isBare || rule.kind == Kind::Flag))
      return rule;
  for (const Rule &rule : rules)
    if (isBare && llvm::is_contained(rule.choices, lower))
      return rule;
  return std::nullopt;
}

std::string listOptions(const SourcePragma &pragma) {
  std::vector<std::string> keys;
  for (const Rule &rule : rulesFor(pragma))
    keys.push_back(rule.key.str() + (rule.kind == Kind::Flag ? "" : "="));
  return keys.empty() ? "it takes no options"
                      : fmt::format("its options are {}", fmt::join(keys, ", "));
}

} // namespace

const PragmaOption *SourcePragma::find(llvm::StringRef key) const {
  auto found = llvm::find_if(options, [&](const PragmaOption &each) { return each.key == key; });
  return found == options.end() ? nullptr : &*found;
}

std::string SourcePragma::word(llvm::StringRef key) const {
  const PragmaOption *option = find(key);
  return option ? option->text : "";
}

bool SourcePragma::has(llvm::StringRef key) const { return find(key) && word(key) != "false"; }

void SourcePragma::reject(std::string diagnosticName, std::string message, std::string remedy) {
  if (!problem)
    problem =
        error(std::move(diagnosticName), location, std::move(message)).help(std::move(remedy));
}

void SourcePragma::setName(llvm::StringRef written) {
  name = written.lower();
  const Grammar &nearest = *llvm::min_element(grammarsFor(*this), [&](auto &a, auto &b) {
    return a.name.edit_distance(name) < b.name.edit_distance(name);
  });
  if (name.empty())
    problem = warning("pragma-ignored", location, "this pragma is empty");
  else if (nearest.name != name)
    reject("unknown-pragma", fmt::format("unknown pragma '{}'", written.str()),
           fmt::format("the nearest known pragma is '{}'", nearest.name.str()));
}

bool SourcePragma::acceptsBare(llvm::StringRef word) const {
  return ruleFor(*this, word, true).has_value();
}

bool SourcePragma::takesExpression(llvm::StringRef key) const {
  const auto rule = ruleFor(*this, key, false);
  return rule && (rule->kind == Kind::Number || rule->kind == Kind::Variable);
}

PragmaOption *SourcePragma::addOption(llvm::StringRef key, std::optional<std::string> value) {
  const auto rule = ruleFor(*this, key, !value);
  if (!rule && !value && ruleFor(*this, key, false))
    value = "";
  if (value && value->empty())
    reject("malformed-pragma", fmt::format("'{}' needs a value", key.str()),
           fmt::format("write {}=VALUE", key.str()));
  if (!rule)
    reject("unknown-pragma-option", fmt::format("pragma '{}' has no option '{}'", name, key.str()),
           listOptions(*this));
  if (problem)
    return nullptr;

  PragmaOption option{rule->kind, rule->key.str(), value.value_or(key.str()), !value};
  const Words choices = rule->kind == Kind::Flag && value ? Words{"true", "false"} : rule->choices;
  if (!choices.empty() || !value)
    option.text = llvm::StringRef(option.text).lower();
  if (!choices.empty() && !llvm::is_contained(choices, option.text))
    reject("malformed-pragma", fmt::format("'{}' cannot be '{}'", option.key, *value),
           fmt::format("it is one of {}", llvm::join(choices, ", ")));
  if (option.kind != Kind::Variable && find(option.key) && word(option.key) != option.text)
    reject("malformed-pragma", fmt::format("'{}' is given twice", option.key), "remove one");
  return problem ? nullptr : &options.emplace_back(std::move(option));
}

void SourcePragma::finish() {
  for (const Rule &rule : rulesFor(*this))
    if (rule.isRequired && !find(rule.key))
      reject("malformed-pragma", fmt::format("pragma '{}' needs '{}'", name, rule.key.str()),
             listOptions(*this));
  if (problem)
    options.clear();
  unsigned next = FirstOptionArgument;
  for (PragmaOption &option : options) {
    option.argument = next;
    if (option.kind == Kind::Number || option.kind == Kind::Variable)
      next += option.kind == Kind::Number ? 1 : 2;
  }
}

} // namespace weir::frontend
