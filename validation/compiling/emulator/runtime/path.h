// How far a thread has come, so that a wavefront's lanes can be kept in step.
//
// A GPU runs the two sides of a branch in turn and joins the lanes again after it. Unoptimised code lies
// in the order of its source, so the same happens if the lanes that are furthest behind always go first.
// A position is the calls and loops that a thread is in, outermost first, and then its address.
#pragma once
#include "report.h"

namespace emulator {

// Rows are compiled with frame pointers.
struct Frame { const Frame* caller; Address returns_to; };
struct Site { Address address; const Frame* frame; };
#define EMULATOR_CALLER \
  emulator::Site{emulator::Address(__builtin_return_address(0)), \
                 static_cast<const emulator::Frame*>(__builtin_frame_address(0))->caller}

class Path {
 public:
  void reset() {
    top = steps;
    *top = {0, 0, reinterpret_cast<const Frame*>(~Address(0)), 0, 0, 0};
  }

  // At the start of every basic block. Returns whether a loop went round.
  bool enter(Site site) {
    leave_calls(site.frame);
    if (top->frame != site.frame) {
      push({site.frame->returns_to, 0, site.frame, 0, site.address, 0});
      return false;
    }
    const Address from = top->last_block;
    while (top->turns && (site.address > top->address || site.address < top->loop_start)) --top;
    const bool is_turn = site.address <= from;
    if (is_turn && top->turns && top->loop_start == site.address) {
      ++top->turns;
      ++top->hash;
    } else if (is_turn) {
      push({from, 1, site.frame, site.address, 0, 0});
    }
    top->last_block = site.address;
    return is_turn;
  }

  void stop_at(Site site) {
    leave_calls(site.frame);
    address = site.address;
    hash = mixed(top->hash, address);
  }

  bool is_behind(const Path& other) const {
    for (const Step *mine = steps + 1, *theirs = other.steps + 1;; ++mine, ++theirs) {
      const auto left = order(mine), right = other.order(theirs);
      if (left != right || mine > top || theirs > other.top) return left < right;
    }
  }

  // The same for all that stopped at one statement through the same calls, in whatever turn of a loop.
  uint64_t statement() const {
    uint64_t result = address;
    for (const Step* step = top; step > steps; --step) result = step->turns ? result : mixed(result, step->address);
    return result;
  }

  std::vector<Address> calls() const {
    std::vector<Address> returns{address};
    for (const Step* step = top; step > steps && returns.size() < 8; --step) {
      if (!step->turns) returns.push_back(step->address);
    }
    return returns;
  }

  uint64_t hash;  // equal for equal positions

 private:
  struct Step {
    Address address;  // of a call, or of the block that ends a loop
    uint64_t turns;   // 0 for a call
    const Frame* frame;
    Address loop_start, last_block;
    uint64_t hash;
  };
  static constexpr int kMostSteps = 250;

  static uint64_t mixed(uint64_t hash, uint64_t value) { return (hash * 0x9E3779B97F4A7C15 ^ value) * 0xD6E8FEB86659FD93; }

  std::pair<Address, uint64_t> order(const Step* step) const {
    return step > top ? std::pair{address, uint64_t(0)} : std::pair{step->address, step->turns};
  }

  void push(Step step) {
    if (top == steps + kMostSteps) lacks("calls nested this deeply");
    step.hash = mixed(top->hash, step.address);
    *++top = step;
  }

  // Two calls in a row have their frames at one address, and differ in where they return to.
  void leave_calls(const Frame* frame) {
    while (top->frame < frame) --top;
    if (top->frame != frame) return;
    Step* call = top;
    while (call->turns) --call;
    if (call->address != frame->returns_to) top = call - 1;
  }

  Step* top;
  Address address;
  Step steps[kMostSteps + 1];
};

}  // namespace emulator
