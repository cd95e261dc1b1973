// Runs the tasks of a dataflow region side by side, over bounded FIFOs, where the order in which
// they interleave can change the result. `weir verify` edits these calls into a copy of the source.
#pragma once

#include "../weir/detail/tasks.h"

namespace hls {
template <class T, int Depth> class stream;
} // namespace hls

namespace weir {
namespace sim {

template <class T, int Depth> bool bound(hls::stream<T, Depth> &stream, size_t depth) {
  reinterpret_cast<detail::Queue &>(stream).setBound(depth);
  return true;
}

template <class T, size_t N> bool bound(T (&streams)[N], size_t depth) {
  for (T &stream : streams)
    bound(stream, depth);
  return true;
}

/// Starts a call, and waits for its end when it goes out of scope.
class Task {
public:
  template <class Body> explicit Task(Body body) : worker(Worker::findIdle()) {
    worker.body = new Body(body);
    worker.run = [](void *stored) {
      (*static_cast<Body *>(stored))();
      delete static_cast<Body *>(stored);
    };
    worker.isTaken = true;
  }
  Task(const Task &) = delete;
  Task &operator=(const Task &) = delete;

  ~Task() {
    for (auto pause = detail::Pause::Blocked; worker.run != nullptr; pause = detail::Pause::Stuck) {
      if (detail::switchTask()(pause))
        continue;
      // The hardware may run a reader again that here has returned. The RTL shows true deadlocks.
      detail::overfills() = true;
      const bool hasMoved = detail::switchTask()(pause);
      detail::overfills() = false;
      if (!hasMoved) {
        fprintf(stderr, "error: the tasks of a dataflow region wait for each other\n");
        abort();
      }
    }
    worker.isTaken = false;
  }

private:
  /// A coroutine never ends, so each serves one task after another.
  struct Worker {
    void (*run)(void *) = nullptr;
    void *body = nullptr;
    bool isTaken = false;
    Worker *next = nullptr;

    static Worker &findIdle() {
      static Worker *first = nullptr;
      Worker **place = &first;
      while (*place != nullptr && (*place)->isTaken)
        place = &(*place)->next;
      if (*place == nullptr) {
        Worker *added = *place = new Worker;
        detail::Coroutine::start([added] { added->serve(); });
      }
      return **place;
    }

    void serve() {
      for (;;) {
        const bool hasWork = run != nullptr;
        if (hasWork)
          run(body);
        run = nullptr;
        detail::switchTask()(hasWork ? detail::Pause::Blocked : detail::Pause::Stuck);
      }
    }
  };

  Worker &worker;
};

/// The tasks of one statement. Waits for their end when it goes out of scope.
class Tasks {
public:
  Tasks() = default;
  Tasks(const Tasks &) = delete;
  Tasks &operator=(const Tasks &) = delete;
  ~Tasks() {
    while (last != nullptr) {
      const Node *node = last;
      last = node->earlier;
      delete node;
    }
  }

  template <class Body> void start(Body body) { last = new Node(body, last); }
  /// In a loop, a call must take its arguments before the counter moves on.
  template <class Body> void startNow(Body body) {
    start(body);
    detail::switchTask()(detail::Pause::Blocked);
  }

private:
  struct Node {
    template <class Body> Node(Body body, Node *earlier) : task(body), earlier(earlier) {}

    Task task;
    Node *earlier;
  };

  Node *last = nullptr;
};

} // namespace sim
} // namespace weir
