// Runs a plan's circuits bit-sliced: a word holds one node's value in 64 lanes. No branch or
// address depends on a value.
#include "runtime/clear/step_runner.h"

#include <array>
#include <utility>

namespace wavegate::clear {
namespace {

/// A gate works on so many words at once, in a run that is long enough.
constexpr uint32_t kBlockWords = 8;
constexpr uint32_t kBlockLanes = kBlockWords * kWordBits;
/// A larger circuit takes one word at a time, so that its nodes take little memory.
constexpr uint32_t kMaxBlockNodes = 1 << 17;
/// Operands are worked out for as many lanes at once as keep their lists in cache.
constexpr size_t kMaxListed = 1 << 15;
/// In words of nodes. A piece is worth waking a thread, and its outputs stay in cache.
constexpr uint64_t kPieceWork = 1 << 17;
constexpr uint64_t kPiecesForAThread = 8;
/// For each address in an operand's list. Counting these also bounds the memory of the lists.
constexpr uint64_t kListingWork = 4;

void loadPublic(const schedule::Operand &operand, const BitMemory::Lanes &lanes,
                std::span<const uint32_t> bits, Word *to) {
  // Few bits change from one lane to the next, and each change flips all later lanes.
  std::array<Word, kWordBits> planes;
  Word wanted = 0;
  for (const uint32_t bit : bits)
    wanted |= Word{1} << bit;
  for (uint32_t first = 0; first < lanes.count; first += kWordBits, ++to) {
    for (const uint32_t bit : bits)
      planes[bit] = 0;
    Word before = 0;
    for (uint32_t lane = 0; lane < std::min(lanes.count - first, kWordBits); ++lane) {
      const Word value = operand.at(lanes.first + first + lane, lanes.listed) & wanted;
      for (Word changed = std::exchange(before, value) ^ value; changed != 0;
           changed &= changed - 1)
        planes[std::countr_zero(changed)] ^= ~Word{0} << lane;
    }
    for (size_t i = 0; i < bits.size(); ++i)
      to[i * lanes.wordsForABit] = planes[bits[i]];
  }
}

/// Each node has `kWords`, and the outputs lie `stride` words apart.
template <uint32_t kWords>
void runGates(const plan::Circuit &circuit, Word *nodes, Word *outputs, size_t stride) {
  const auto valueOf = [nodes](plan::Literal literal, uint32_t word) {
    return nodes[size_t{literal.node()} * kWords + word] ^ -Word{literal.inverted()};
  };
  Word *next = nodes + size_t{circuit.firstGateNode()} * kWords;
  // By way of a copy, since the compiler cannot tell that a result is none of its operands.
  const auto append = [&next](const auto &wordOf) {
    std::array<Word, kWords> result;
    for (uint32_t word = 0; word < kWords; ++word)
      result[word] = wordOf(word);
    for (const Word word : result)
      *next++ = word;
  };
  for (const plan::Gate gate : circuit.gates) {
    const Word *const left = nodes + size_t{gate.left.node()} * kWords;
    const Word *const right = nodes + size_t{gate.right.node()} * kWords;
    if (gate.kind == plan::GateKind::And)
      append([&](uint32_t word) { return valueOf(gate.left, word) & valueOf(gate.right, word); });
    else
      append([&](uint32_t word) { return left[word] ^ right[word]; });
  }
  for (const plan::Literal output : circuit.outputs) {
    next = std::exchange(outputs, outputs + stride);
    append([&](uint32_t word) { return valueOf(output, word); });
  }
}

} // namespace

StepRunner::StepRunner(const schedule::Layout &layout, BitMemory &memory, unsigned threads)
    : layout_(layout), memory_(memory), threads_(threads) {
  workers_.push_back({schedule::OperandBuilder(layout)});
}

int64_t StepRunner::add(const schedule::Run &run) {
  const plan::SlotClass &slots = *run.slots->source;
  const plan::Circuit &circuit = layout_.plan.circuits[slots.circuit];
  const uint64_t nodes = circuit.nodeCount() + circuit.outputs.size();
  const uint64_t blocks = std::min(kMaxListed / kBlockLanes / schedule::operandCount(slots),
                                   kPieceWork / kBlockWords / nodes);
  pieces_.resize(std::max(pieces_.size(), count_ + 1));
  Piece &piece = pieces_[count_++];
  piece.run = run.firstLanes(nodes > kMaxBlockNodes ? kWordBits
                                                    : std::max<uint64_t>(blocks, 1) * kBlockLanes);
  const uint32_t words = words::wordsFor(piece.run.lanes);
  piece.wordsForABit = words > 2 ? (words + kBlockWords - 1) / kBlockWords * kBlockWords : words;
  work_ += kWordBits + nodes * words;
  if (words > 1)
    work_ += kListingWork * piece.run.lanes * workers_.front().builder.countListed(piece.run);
  return piece.run.lanes;
}

bool StepRunner::isFull() const {
  return threads_ <= 1 || work_ >= threads_ * kPiecesForAThread * kPieceWork;
}

uint64_t StepRunner::run() {
  if (const auto threads = std::min<uint64_t>({threads_, count_, work_ / kPieceWork});
      threads > 1) {
    runOnThreads(threads);
  } else {
    for (Piece &piece : std::span(pieces_).first(count_)) {
      compute(piece, workers_.front());
      store(piece, BitMemory::Writers::One);
    }
  }
  count_ = 0;
  return std::exchange(work_, 0);
}

void StepRunner::runOnThreads(unsigned threads) {
  if (!pool_)
    pool_.emplace(threads_);
  while (workers_.size() < threads_)
    workers_.push_back({schedule::OperandBuilder(layout_)});
  pool_->run(count_, threads, [&](unsigned thread, uint32_t piece) {
    try {
      compute(pieces_[piece], workers_[thread]);
    } catch (...) {
      workers_[thread].failure = std::current_exception();
    }
  });
  for (const Worker &worker : workers_)
    if (worker.failure)
      std::rethrow_exception(worker.failure);
  pool_->run(count_, threads,
             [&](unsigned, uint32_t piece) { store(pieces_[piece], BitMemory::Writers::Several); });
}

void StepRunner::compute(Piece &piece, Worker &worker) const {
  const size_t outputs = layout_.plan.circuits[piece.run.slots->source->circuit].outputs.size();
  piece.outputs.resize(std::max(piece.outputs.size(), outputs * piece.wordsForABit));
  piece.lists.operands.clear();
  piece.lists.listed.clear();
  worker.builder.append(piece.run, piece.lists);
  for (uint32_t first = 0; first < piece.run.lanes;)
    first += piece.run.lanes - first > 2 * kWordBits
                 ? computeLanes<kBlockWords>(piece, first, worker.nodes)
                 : computeLanes<1>(piece, first, worker.nodes);
}

template <uint32_t kWords>
uint32_t StepRunner::computeLanes(Piece &piece, uint32_t first, words::Words &nodes) const {
  const plan::SlotClass &slots = *piece.run.slots->source;
  const plan::Circuit &circuit = layout_.plan.circuits[slots.circuit];
  const BitMemory::Lanes lanes{piece.lists.listed.data(), first,
                               std::min<uint32_t>(piece.run.lanes - first, kWords * kWordBits),
                               kWords};
  nodes.resize(std::max<size_t>(nodes.size(), size_t{circuit.nodeCount()} * kWords));
  Word *next = std::fill_n(nodes.data(), kWords, 0);
  auto operand = piece.lists.operands.begin();
  for (const plan::Access &read : slots.reads) {
    memory_.load(*operand++, lanes, read.bits, next);
    next += read.bits.size() * kWords;
  }
  for (const plan::PublicInput &input : slots.publics) {
    loadPublic(*operand++, lanes, input.bits, next);
    next += input.bits.size() * kWords;
  }
  runGates<kWords>(circuit, nodes.data(), piece.outputs.data() + first / kWordBits,
                   piece.wordsForABit);
  return lanes.count;
}

void StepRunner::store(const Piece &piece, BitMemory::Writers writers) const {
  const plan::SlotClass &slots = *piece.run.slots->source;
  const BitMemory::Lanes lanes{piece.lists.listed.data(), 0, static_cast<uint32_t>(piece.run.lanes),
                               piece.wordsForABit};
  const schedule::Operand *operand =
      &piece.lists.operands[slots.reads.size() + slots.publics.size()];
  const Word *outputs = piece.outputs.data();
  for (const plan::Access &write : slots.writes) {
    memory_.store(*operand++, lanes, write.bits, outputs, writers);
    outputs += write.bits.size() * piece.wordsForABit;
  }
}

} // namespace wavegate::clear
