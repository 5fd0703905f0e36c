#pragma once

#include "runtime/clear/bit_memory.h"
#include "runtime/device/cpu/thread_pool.h"
#include "runtime/schedule/operand_builder.h"

#include <deque>
#include <optional>

namespace wavegate::clear {

/// Runs slots of one step together, on as many threads as their work is worth. All read before
/// any writes, since the labels of different slots share words of memory.
class StepRunner {
public:
  /// The layout and the memory outlive this. No thread starts before it is needed.
  StepRunner(const schedule::Layout &layout, BitMemory &memory, unsigned threads);

  /// Takes the first lanes of a run, and returns how many.
  int64_t add(const schedule::Run &run);
  [[nodiscard]] bool isFull() const;
  /// Runs the slots that it has taken. Returns their work, in words of nodes.
  uint64_t run();

private:
  /// What one thread takes at a time.
  struct Piece {
    schedule::Run run;
    schedule::OperandLists lists;
    words::Words outputs; ///< Each has `wordsForABit`.
    uint32_t wordsForABit = 0;
  };

  struct Worker {
    schedule::OperandBuilder builder;
    words::Words nodes;
    std::exception_ptr failure;
  };

  void compute(Piece &piece, Worker &worker) const;
  /// Runs as many lanes from `first` on as fit in `kWords`, and returns how many.
  template <uint32_t kWords>
  uint32_t computeLanes(Piece &piece, uint32_t first, words::Words &nodes) const;
  void store(const Piece &piece, BitMemory::Writers writers) const;
  void runOnThreads(unsigned threads);

  const schedule::Layout &layout_;
  BitMemory &memory_;
  const unsigned threads_;
  std::vector<Piece> pieces_; // Those from count_ on only keep their room.
  size_t count_ = 0;
  uint64_t work_ = 0;
  std::deque<Worker> workers_;
  std::optional<device::cpu::ThreadPool> pool_;
};

} // namespace wavegate::clear
