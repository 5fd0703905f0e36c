#include "runtime/share/bundle.h"

namespace wavegate::share {
namespace {

using schedule::kNoAddress;
using schedule::Operand;

Word maskOf(bool flips) { return -Word{flips}; }

void xorWords(Word *__restrict to, const Word *left, const Word *right, size_t words) {
  for (size_t i = 0; i < words; ++i)
    to[i] = left[i] ^ right[i];
}

void andWords(Word *__restrict to, AndGates::Operand left, AndGates::Operand right, size_t words) {
  for (size_t i = 0; i < words; ++i)
    to[i] = (left.words[i] ^ left.flip) & (right.words[i] ^ right.flip);
}

bool isContiguous(const Operand &operand, uint32_t slots) {
  return !operand.isListed && operand.first != kNoAddress && (operand.stride == 1 || slots == 1);
}

/// Copies from memory, for the lanes of a single job.
void gather(uint8_t *__restrict to, const uint8_t *from, int64_t stride, uint32_t count) {
  uint32_t lane = 0;
  // One of two sequences runs backwards along a slice.
  for (; stride == -1 && lane + sizeof(Word) <= count; lane += sizeof(Word)) {
    Word eight = 0;
    std::memcpy(&eight, from - lane - (sizeof(Word) - 1), sizeof(Word));
    eight = __builtin_bswap64(eight);
    std::memcpy(to + lane, &eight, sizeof(Word));
  }
  for (; lane < count; ++lane)
    to[lane] = from[stride * lane];
}

/// Most spans are either long, or so short that calling memcpy() would take most of their time.
void copySpan(uint8_t *__restrict to, const uint8_t *__restrict from, size_t count) {
  if (count >= 4)
    return static_cast<void>(std::memcpy(to, from, count));
  to[0] = from[0];
  to[count / 2] = from[count / 2];
  to[count - 1] = from[count - 1];
}

} // namespace

void Bundle::clear() {
  capacity_ = std::max(capacity_, words());
  strips_.clear();
  lists_.operands.clear();
  lists_.listed.clear();
  spans_.clear();
  spanEnds_.resize(1);
  lanes_ = level_ = 0;
}

int64_t Bundle::add(Cohort &cohort, schedule::OperandBuilder &operands, const schedule::Run &run) {
  // A circuit with many registers or operands takes a word of lanes, or as many as fill 8 MiB.
  constexpr uint64_t kMaxWords = 1 << 20;
  const uint64_t wordsForAWord =
      code_.registers + schedule::operandCount(*run.slots->source) * kWordBits;
  const uint64_t most = std::max<uint64_t>(
      std::clamp<uint64_t>(kMaxWords / wordsForAWord * kWordBits, kWordBits, kMaxBundleLanes),
      cohort.jobs());
  const schedule::Run part =
      run.firstLanes((most - std::min<uint64_t>(most, lanes_)) / cohort.jobs());
  if (part.lanes == 0)
    return 0;
  strips_.push_back(
      {&cohort, static_cast<uint32_t>(part.lanes), static_cast<uint32_t>(lists_.operands.size())});
  operands.append(part, lists_);
  findSpans(*run.slots->source);
  lanes_ += part.lanes * cohort.jobs();
  return part.lanes;
}

void Bundle::findSpans(const plan::SlotClass &slots) {
  const Strip strip = strips_.back();
  for (size_t number = 0; number < schedule::operandCount(slots); ++number) {
    const Operand operand = lists_.operands[strip.firstOperand + number];
    const bool isPublic =
        number >= slots.reads.size() && number < slots.reads.size() + slots.publics.size();
    for (uint16_t slot = 0; operand.isListed && !isPublic && slot < strip.slots;) {
      const int64_t *const addresses = &lists_.listed[operand.first + slot];
      uint16_t count = 1;
      if (addresses[0] != kNoAddress) {
        while (slot + count < strip.slots && addresses[count] == addresses[0] + count)
          ++count;
        spans_.push_back({static_cast<uint32_t>(addresses[0]), slot, count});
      }
      slot += count;
    }
    spanEnds_.push_back(spans_.size());
  }
}

uint64_t Bundle::words() const {
  return code_.registers * wordsFor(lanes_) + lists_.listed.size() + spans_.size() +
         lists_.operands.size() * (sizeof(Operand) / sizeof(Word));
}

bool Bundle::advance(AndGates &gates, uint8_t *bytes) {
  const size_t words = wordsFor(lanes_);
  const Op *const ops = code_.ops.data();
  if (level_ == 0) {
    registers_.resize(std::max(registers_.size(), code_.registers * words));
    std::fill_n(registers_.begin(), words, 0);
  }
  const auto at = [words, first = registers_.data()](uint32_t reg) { return first + reg * words; };
  if (level_ > 0)
    for (uint32_t i = code_.levels[level_ - 1].firstAnd; i < code_.levels[level_ - 1].end; ++i)
      gates.pop(ops[i].andKind, at(ops[i].reg), lanes_);

  const Level level = code_.levels[level_];
  for (const Op &op : std::span(ops + level.firstOp, ops + level.end)) {
    switch (op.kind) {
    case OpKind::Load:
    case OpKind::Public:
      op.kind == OpKind::Load ? load(op, bytes) : loadPublic(op, bytes);
      packBytes(at(op.reg), bytes, words);
      break;
    case OpKind::Xor:
      xorWords(at(op.reg), at(op.left), at(op.right), words);
      break;
    case OpKind::LocalAnd:
      andWords(at(op.reg), {at(op.left), maskOf(op.flipsLeft)},
               {at(op.right), maskOf(op.flipsRight)}, words);
      break;
    case OpKind::And:
      gates.push(op.andKind, {at(op.left), maskOf(op.flipsLeft)},
                 {at(op.right), maskOf(op.flipsRight)}, lanes_);
      break;
    case OpKind::Store:
      unpackBytes(bytes, at(op.reg), words, maskOf(op.flipsLeft));
      store(op, bytes);
      break;
    }
  }
  return ++level_ < code_.levels.size();
}

void Bundle::load(const Op &op, uint8_t *bytes) const {
  for (const Strip strip : strips_) {
    const Operand operand = lists_.operands[strip.firstOperand + op.left];
    const size_t jobs = strip.cohort->jobs();
    const uint8_t *const plane = strip.cohort->at(uint64_t{op.right} * operand.bitStride);
    if (isContiguous(operand, strip.slots)) {
      std::memcpy(bytes, plane + operand.first * jobs, strip.slots * jobs);
    } else if (operand.isListed || operand.first == kNoAddress) {
      std::memset(bytes, 0, strip.slots * jobs);
      for (const Span span : spansOf(strip.firstOperand + op.left))
        copySpan(bytes + span.firstSlot * jobs, plane + span.address * jobs, span.slots * jobs);
    } else if (jobs == 1) {
      gather(bytes, plane + operand.first, operand.stride, strip.slots);
    } else {
      for (uint32_t slot = 0; slot < strip.slots; ++slot)
        copySpan(bytes + slot * jobs, plane + (operand.first + operand.stride * slot) * jobs, jobs);
    }
    bytes += strip.slots * jobs;
  }
}

void Bundle::loadPublic(const Op &op, uint8_t *bytes) const {
  for (const Strip strip : strips_) {
    const Operand operand = lists_.operands[strip.firstOperand + op.left];
    const size_t jobs = strip.cohort->jobs();
    for (uint32_t slot = 0; slot < strip.slots; ++slot, bytes += jobs) {
      bytes[0] = operand.at(slot, lists_.listed.data()) >> op.right & 1;
      if (jobs > 1)
        std::memset(bytes, bytes[0], jobs);
    }
  }
}

void Bundle::store(const Op &op, const uint8_t *bytes) const {
  for (const Strip strip : strips_) {
    const Operand operand = lists_.operands[strip.firstOperand + op.left];
    const size_t jobs = strip.cohort->jobs();
    uint8_t *const plane = strip.cohort->at(uint64_t{op.right} * operand.bitStride);
    if (isContiguous(operand, strip.slots)) {
      std::memcpy(plane + operand.first * jobs, bytes, strip.slots * jobs);
    } else if (operand.isListed || operand.first == kNoAddress) {
      for (const Span span : spansOf(strip.firstOperand + op.left))
        copySpan(plane + span.address * jobs, bytes + span.firstSlot * jobs, span.slots * jobs);
    } else {
      for (uint32_t slot = 0; slot < strip.slots; ++slot)
        copySpan(plane + (operand.first + operand.stride * slot) * jobs, bytes + slot * jobs, jobs);
    }
    bytes += strip.slots * jobs;
  }
}

} // namespace wavegate::share
