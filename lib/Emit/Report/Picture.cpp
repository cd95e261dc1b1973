// Draws the design top down in layers (Sugiyama, Tagawa and Toda, 1981): each box goes below what
// feeds it, long arrows get a waypoint in every layer, and each layer is ordered by its neighbours.

#include "Facts.h"

#include "weir/Support/Xml.h"

#include "weir/Emit/Hls.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

#include <map>

namespace weir::report {
namespace {

constexpr size_t mostBoxes = 300;
constexpr int boxHeight = 42;
constexpr int layerPitch = 76;
constexpr int gap = 18;

struct Box {
  /// "process", "storage" or "port"; empty for a waypoint.
  std::string_view kind;
  std::string title;
  std::string detail;
  int layer = -1;
  int centre = 0;
  std::vector<size_t> neighbours;

  int width() const {
    return kind.empty() ? 0
                        : 20 + static_cast<int>(std::max(title.size() * 15 / 2, detail.size() * 6));
  }
  int top() const { return gap + layer * layerPitch; }
};

struct Directions {
  bool reads = false;
  bool writes = false;
};

struct Arrow {
  /// From the upper box to the lower.
  std::vector<size_t> route;
  bool pointsDown = false;
  bool pointsUp = false;
};

class Picture {
public:
  explicit Picture(const Facts &facts) : schedule(facts.kernel.schedule()) {
    std::optional<size_t> process;
    addRegion(facts.kernel.body->top, facts.kernel.name, process);
    if (facts.kernel.body->returned != nullptr) {
      if (!process)
        process = addBox({"process", facts.kernel.name, "outside loops"});
      addTraffic({}, *process);
      if (facts.kernel.body->returned->is(Opcode::Input))
        traffic[{*process, boxFor(*facts.kernel.body->returned->port)}].reads = true;
      traffic[{*process, boxFor(facts.kernel.ports.back())}].writes = true;
    }
  }

  std::string draw() {
    if (boxes.size() > mostBoxes)
      return fmt::format("<p>Its {} parts are too many to draw.</p>\n", boxes.size());
    assignLayers();
    addArrows();
    const int width = placeBoxes();
    std::string svg = fmt::format(
        R"(<svg viewBox="0 0 {0} {1}" style="max-width: {0}px; min-width: {2}px" role="img" aria-label="How data moves through the design">
<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto-start-reverse"><path d="M0 0L8 4L0 8z"/></marker>
)",
        width, layers.size() * layerPitch + 2, width * 2 / 3);
    for (const Arrow &arrow : arrows)
      svg += drawArrow(arrow);
    for (const Box &box : boxes)
      if (!box.kind.empty())
        svg += drawBox(box);
    return svg + "</svg>\n";
  }

private:
  size_t addBox(Box box) {
    boxes.push_back(std::move(box));
    return boxes.size() - 1;
  }

  size_t boxOnce(const void *object, Box box) {
    const auto found = boxOf.find(object);
    return found != boxOf.end() ? found->second : boxOf[object] = addBox(std::move(box));
  }

  size_t boxFor(const Port &port) {
    return boxOnce(&port,
                   {"port", port.name,
                    fmt::format("{}, {} bits", protocolName(port.protocol), port.element.bits)});
  }

  size_t boxFor(const Op &op) {
    if (const Channel *channel = op.channel)
      return channel->port != nullptr
                 ? boxFor(*channel->port)
                 : boxOnce(channel, {"storage", channel->name,
                                     fmt::format("FIFO, {} x {} bits", withCommas(channel->depth),
                                                 channel->element.width)});
    const Memory &memory = *op.memory;
    if (memory.port != nullptr)
      return boxFor(*memory.port);
    const char *kind = memory.role == Memory::Role::Rom ? "ROM"
                       : memory.isRegisters()           ? "registers"
                                                        : "RAM";
    return boxOnce(&memory, {"storage", memory.name,
                             fmt::format("{}, {} x {} bits", kind, withCommas(memory.elements()),
                                         memory.element.width)});
  }

  /// A task is one box, and so is each innermost loop outside tasks. `rest` stands for the
  /// operations between those, once there is one that moves data.
  void addRegion(const Region &region, const std::string &name, std::optional<size_t> &rest) {
    for (Op *op : region) {
      for (const Task *task : op->tasks)
        addTraffic(task->body, addBox({"process", task->info->name, "task" + paceOf(task->body)}));
      if (op->is(Opcode::Loop) && op->loop->isInnermost()) {
        addTraffic({op}, addBox({"process", op->loop->info->name, "loop" + paceOf({op})}));
      } else if (op->is(Opcode::Loop)) {
        addRegion(op->loop->body, name, rest);
      } else if (op->memory != nullptr || op->channel != nullptr) {
        if (!rest)
          rest = addBox({"process", name, "between loops"});
        addTraffic({op}, *rest);
      } else if (!op->isEffect()) {
        preparation.push_back(op);
      }
    }
  }

  std::string paceOf(const Region &region) const {
    unsigned slowest = 0;
    walk(region, [&](const Op &op) {
      if (op.is(Opcode::Loop))
        slowest = std::max(slowest, schedule[*op.loop->info].ii);
    });
    return slowest != 0 ? fmt::format(", II {}", slowest) : "";
  }

  void addTraffic(const Region &region, size_t process) {
    if (!preparation.empty())
      addTraffic(std::exchange(preparation, {}), process);
    walk(region, [&](const Op &op) {
      if (op.is(Opcode::Load) || op.is(Opcode::Read))
        traffic[{process, boxFor(op)}].reads = true;
      if (op.is(Opcode::Store) || op.is(Opcode::Write))
        traffic[{process, boxFor(op)}].writes = true;
      forEachUse(op, [&](const Op *value) {
        if (value->is(Opcode::Input))
          traffic[{process, boxFor(*value->port)}].reads = true;
      });
    });
  }

  /// Processes take the odd layers, in program order.
  void assignLayers() {
    for (size_t process = 0; process < boxes.size(); ++process) {
      if (boxes[process].kind != "process")
        continue;
      const auto own = llvm::make_filter_range(
          traffic, [&](const auto &entry) { return entry.first.first == process; });
      int layer = 1;
      for (const auto &[ends, use] : own)
        if (use.reads)
          layer = std::max(layer, boxes[ends.second].layer + 1);
      boxes[process].layer = layer;
      for (const auto &[ends, use] : own)
        if (boxes[ends.second].layer < 0)
          boxes[ends.second].layer = use.writes && !use.reads ? layer + 1 : layer - 1;
    }
  }

  void addArrows() {
    for (const auto &[ends, use] : traffic) {
      const bool isProcessAbove = boxes[ends.first].layer < boxes[ends.second].layer;
      const auto [upper, lower] = isProcessAbove ? ends : std::pair{ends.second, ends.first};
      Arrow arrow{{upper},
                  isProcessAbove ? use.writes : use.reads,
                  isProcessAbove ? use.reads : use.writes};
      for (int layer = boxes[upper].layer + 1; layer < boxes[lower].layer; ++layer)
        arrow.route.push_back(addBox({.layer = layer}));
      arrow.route.push_back(lower);
      for (size_t step = 1; step < arrow.route.size(); ++step) {
        boxes[arrow.route[step]].neighbours.push_back(arrow.route[step - 1]);
        boxes[arrow.route[step - 1]].neighbours.push_back(arrow.route[step]);
      }
      arrows.push_back(std::move(arrow));
    }
  }

  /// Puts each box of a layer as near to its neighbours' middle as the others allow.
  void settle(std::vector<size_t> &layer) {
    std::map<size_t, int> wanted;
    for (const size_t index : layer) {
      const Box &box = boxes[index];
      for (const size_t neighbour : box.neighbours)
        wanted[index] += boxes[neighbour].centre;
      wanted[index] /= std::max(static_cast<int>(box.neighbours.size()), 1);
    }
    llvm::stable_sort(layer, [&](size_t a, size_t b) { return wanted[a] < wanted[b]; });
    int edge = INT_MIN / 2;
    int excess = 0;
    for (const size_t index : layer) {
      Box &box = boxes[index];
      box.centre = std::max(wanted[index], edge + gap + box.width() / 2);
      edge = box.centre + box.width() / 2;
      excess += box.centre - wanted[index];
    }
    for (const size_t index : layer)
      boxes[index].centre -= excess / static_cast<int>(layer.size());
  }

  /// Returns the picture's width.
  int placeBoxes() {
    for (const auto [index, box] : llvm::enumerate(boxes)) {
      layers.resize(std::max<size_t>(layers.size(), box.layer + 1));
      layers[box.layer].push_back(index);
    }
    for (int round = 0; round < 8; ++round)
      for (std::vector<size_t> &layer : layers)
        settle(layer);
    int left = 0;
    int right = 0;
    for (const Box &box : boxes) {
      left = std::min(left, box.centre - box.width() / 2);
      right = std::max(right, box.centre + box.width() / 2);
    }
    for (Box &box : boxes)
      box.centre += 2 - left;
    return right - left + 4;
  }

  std::string drawArrow(const Arrow &arrow) const {
    // An arrow leaves a box on the side where it is going, so that tips do not pile up.
    const auto anchor = [](const Box &box, const Box &other) {
      return box.centre +
             std::clamp((other.centre - box.centre) / 8, -box.width() * 2 / 5, box.width() * 2 / 5);
    };
    std::string path;
    for (size_t step = 1; step < arrow.route.size(); ++step) {
      const Box &upper = boxes[arrow.route[step - 1]];
      const Box &lower = boxes[arrow.route[step]];
      const int bottom = upper.top() + boxHeight;
      path += fmt::format("{0}{1} {2}C{1} {3} {4} {3} {4} {5}", step == 1 ? 'M' : 'L',
                          anchor(upper, lower), bottom, (bottom + lower.top()) / 2,
                          anchor(lower, upper), lower.top());
    }
    return fmt::format("<path d=\"{}\"{}{}/>\n", path,
                       arrow.pointsDown ? " marker-end=\"url(#tip)\"" : "",
                       arrow.pointsUp ? " marker-start=\"url(#tip)\"" : "");
  }

  static std::string drawBox(const Box &box) {
    return fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="{}"/>)",
                       box.kind, box.centre - box.width() / 2, box.top(), box.width(), boxHeight,
                       box.kind == "port" ? boxHeight / 2 : 4) +
           fmt::format(
               R"(<text x="{0}" y="{1}">{2}</text><text class="detail" x="{0}" y="{3}">{4}</text>)",
               box.centre, box.top() + 18, xmlText(box.title), box.top() + 33, box.detail) +
           '\n';
  }

  const Schedule &schedule;
  std::vector<Box> boxes;
  /// Arithmetic outside loops, whose inputs go to the next box.
  Region preparation;
  std::map<const void *, size_t> boxOf;
  /// By process and port or storage.
  llvm::MapVector<std::pair<size_t, size_t>, Directions> traffic;
  std::vector<Arrow> arrows;
  std::vector<std::vector<size_t>> layers;
};

} // namespace

std::string drawGraph(const Facts &facts) { return Picture(facts).draw(); }

} // namespace weir::report
