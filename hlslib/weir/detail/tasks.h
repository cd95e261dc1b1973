// Runs `hls::task`s in a native program, as coroutines of the one thread. They run round-robin in
// order of their start whenever the main program finds a stream empty, so results are repeatable.
#pragma once

#include "queue.h"

#include <ucontext.h>

namespace weir {
namespace detail {

class __attribute__((visibility("default"))) Coroutine {
public:
  /// Calls `body` again and again, from the next turn on. A task is never destroyed.
  template <class Body> static void start(Body body) {
    Coroutine *task = new Coroutine;
    task->body = new Body(body);
    task->call = [](void *stored) { (*static_cast<Body *>(stored))(); };
    getcontext(&task->context);
    task->context.uc_stack.ss_sp = new char[stackBytes];
    task->context.uc_stack.ss_size = stackBytes;
    makecontext(&task->context, run, 0);
    Coroutine **end = &shared().first;
    while (*end != nullptr)
      end = &(*end)->next;
    *end = task;
    switchTask() = pause;
  }

private:
  static constexpr size_t stackBytes = 8 << 20;
  /// A task that never waits must not keep its turn for ever, nor a test of a stream the others.
  static constexpr int callsInTurn = 64, turnsInPoll = 16;

  struct Shared {
    Coroutine *first = nullptr, *running = nullptr;
    bool hasMoved = false;
    // With an initialiser for each member, the one copy needs no guard of its own in each library.
    ucontext_t main = {};
  };
  static Shared &shared() {
    static Shared state;
    return state;
  }

  static void run() {
    for (Coroutine &task = *shared().running;; pause(Pause::Polling))
      for (int i = 0; i < callsInTurn; ++i)
        task.call(task.body);
  }

  static bool pause(Pause reason) {
    Shared &state = shared();
    if (state.running != nullptr) {
      state.hasMoved = state.hasMoved || reason != Pause::Stuck;
      swapcontext(&state.running->context, &state.main);
      return true;
    }
    int turns = reason == Pause::Polling ? turnsInPoll : 1;
    do {
      state.hasMoved = false;
      for (state.running = state.first; state.running != nullptr;
           state.running = state.running->next)
        swapcontext(&state.main, &state.running->context);
    } while (state.hasMoved && --turns > 0);
    return state.hasMoved;
  }

  ucontext_t context;
  void *body = nullptr;
  void (*call)(void *) = nullptr;
  Coroutine *next = nullptr;
};

} // namespace detail
} // namespace weir
