#include "runtime/garble/cpu/worker.h"

#include "runtime/crypto/delta.h"

#include <algorithm>

namespace wavegate::garble::cpu {

using schedule::kNoAddress;
using schedule::Operand;

namespace {

constexpr Block kZero = {};

/// Rows of fewer lanes are moved label by label, which is quicker than a call.
constexpr uint32_t kMinKernelLanes = 4;

} // namespace

Worker::Worker(const WorkerContext &context)
    : context_(context), ownRegisters_(context.code.workerLabels, Pages::Content::Labels),
      gathered_(2 * kGathered, Pages::Content::Labels),
      flips_{&kZero, context.keys.delta ? &context.keys.delta->exposeToGarble() : &kZero} {
  if (context.keys.labelKey != nullptr)
    labelCipher_.emplace(*context.keys.labelKey, crypto::Aes::Mode::Ecb);
}

void Worker::run(const Chunk &chunk, const Strip &strip, uint32_t bundle, Block *tables) {
  strip_ = &strip;
  operands_ = chunk.operands.data() + strip.firstOperand;
  listed_ = chunk.listed.data();
  registers_ = strip.sharesRegisters ? context_.sharedRegisters : ownRegisters_.data();
  firstLane_ = bundle * strip.bundleLanes;
  lanes_ = std::min(strip.bundleLanes, strip.lanes - firstLane_);
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    laneGates_[lane] = static_cast<uint64_t>(strip.gateStride) * lane;
  for (const auto &group :
       std::span(context_.code.groups).subspan(strip.firstGroup, strip.groupCount))
    runGroup(group, tables);
}

void Worker::runGroup(const OpGroup &group, Block *tables) {
  const Ops ops = Ops(context_.code.ops).subspan(group.firstOp, group.opCount);
  switch (group.kind) {
  case OpKind::Load:
    for (const Op &op : ops)
      load(op);
    break;
  case OpKind::Public:
    for (const Op &op : ops)
      setPublic(op);
    break;
  case OpKind::Xor:
    context_.kernels.xorRows(registers_, lanes_, ops.data(), ops.size());
    break;
  case OpKind::And:
  case OpKind::GarblerHalf:
  case OpKind::EvaluatorHalf: {
    const uint64_t firstGate = strip_->gate(group, 0, firstLane_);
    Block *rows = tables + strip_->row(group, firstLane_, lanes_);
    if (ops.size() == 1 || lanes_ % context_.kernels.gatesInFlight == 0)
      andRows(group.kind, ops, firstGate, rows);
    else
      andGathered(group.kind, ops, firstGate, rows);
    break;
  }
  case OpKind::Store:
    for (const Op &op : ops) {
      if (strip_->storeMode == StoreMode::Computed)
        store(op, row(op.reg));
      else
        storeOnBorder(op, tables + strip_->row(group, firstLane_, lanes_));
    }
    break;
  }
}

/// The lowest of the lanes' labels, if they stand side by side in either order; else null.
Block *Worker::adjacentLabels(const Operand &operand, uint32_t bit) const {
  if (lanes_ < kMinKernelLanes || operand.isListed || (operand.stride != 1 && operand.stride != -1))
    return nullptr;
  const int64_t lowest = at(operand, operand.stride == 1 ? 0 : lanes_ - 1);
  return lowest < 0 ? nullptr : context_.memory + lowest + uint64_t{bit} * operand.bitStride;
}

void Worker::load(const Op &op) {
  const Operand operand = operands_[op.left];
  Block *labels = row(op.reg);
  if (const Block *from = adjacentLabels(operand, op.right)) {
    const Kernels &kernels = context_.kernels;
    (operand.stride == 1 ? kernels.copy : kernels.copyReversed)(labels, from, lanes_, kZero);
    return;
  }
  const uint64_t offset = uint64_t{op.right} * operand.bitStride;
  for (uint32_t lane = 0; lane < lanes_; ++lane) {
    const int64_t address = at(operand, lane);
    labels[lane] = address == kNoAddress ? kZero : context_.memory[address + offset];
  }
}

void Worker::store(const Op &op, const Block *labels) {
  const Operand operand = operands_[op.left];
  const Block &mask = flip(op.flags & kInvertLeft);
  if (Block *to = adjacentLabels(operand, op.right)) {
    const Kernels &kernels = context_.kernels;
    (operand.stride == 1 ? kernels.copy : kernels.copyReversed)(to, labels, lanes_, mask);
    return;
  }
  const uint64_t offset = uint64_t{op.right} * operand.bitStride;
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    if (const int64_t address = at(operand, lane); address != kNoAddress)
      context_.memory[address + offset] = labels[lane] ^ mask;
}

void Worker::storeOnBorder(const Op &op, Block *corrections) {
  const uint32_t output = op.flags >> kFlagBits;
  const size_t firstRow = size_t{output} * lanes_;
  const std::span labels = gathered_.blocks().first(lanes_);
  const Op plain{op.reg, op.left, op.right, 0};
  if (context_.keys.delta == nullptr) {
    for (uint32_t lane = 0; lane < lanes_; ++lane)
      labels[lane] = row(op.reg)[lane] ^ corrections[firstRow + lane];
    return store(plain, labels.data());
  }
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    labels[lane] = {strip_->slot(firstLane_ + lane), output};
  labelCipher_.value().encrypt(labels);
  if (strip_->storeMode == StoreMode::Assigns)
    return store(plain, labels.data());
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    corrections[firstRow + lane] = row(op.reg)[lane] ^ flip(op.flags & kInvertLeft) ^ labels[lane];
}

void Worker::setPublic(const Op &op) {
  const Operand operand = operands_[op.left];
  Block *labels = row(op.reg);
  const Block &one = flip(1);
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    labels[lane] = one.times(at(operand, lane) >> op.right & 1);
}

void Worker::andRows(OpKind kind, Ops ops, uint64_t firstGate, Block *tables) {
  Block *const evaluatorRows = tables + (kind == OpKind::And ? ops.size() * lanes_ : 0);
  for (size_t i = 0; i < ops.size(); ++i)
    runGates({.left = row(ops[i].left),
              .right = row(ops[i].right),
              .out = row(ops[i].reg),
              .tg = tables + i * lanes_,
              .te = evaluatorRows + i * lanes_,
              .numbers = laneGates_,
              .numberOffset = firstGate + i,
              .count = lanes_,
              .flags = ops[i].flags,
              .kind = kind});
}

/// Lines up the gates of all ops and lanes, so that rows too short to fill vectors share them.
void Worker::andGathered(OpKind kind, Ops ops, uint64_t firstGate, Block *tables) {
  Block *left = gathered_.data();
  Block *right = left + kGathered;
  Block *targets[kGathered];
  uint64_t numbers[kGathered];
  const size_t total = ops.size() * lanes_;
  Block *const evaluatorRows = tables + (kind == OpKind::And ? total : 0);
  const bool mayAddLeft = kind == OpKind::EvaluatorHalf;
  // Local copies, as the compiler must assume that every store of a label changes the members.
  Block *const registers = registers_;
  const size_t lanes = lanes_;
  size_t op = 0;
  size_t lane = 0;
  for (size_t done = 0; done < total; done += kGathered) {
    const size_t count = std::min(kGathered, total - done);
    for (size_t i = 0; i < count; ++i) {
      const Op gate = ops[op];
      left[i] = registers[gate.left * lanes + lane] ^ flip(gate.flags & kInvertLeft);
      right[i] = registers[gate.right * lanes + lane] ^ flip(gate.flags & kInvertRight);
      targets[i] = &registers[gate.reg * lanes + lane];
      if (mayAddLeft)
        *targets[i] = left[i].times((gate.flags & kInvertRight) != 0);
      numbers[i] = laneGates_[lane] + op;
      if (++lane == lanes) {
        lane = 0;
        ++op;
      }
    }
    runGates({.left = left,
              .right = right,
              .out = left,
              .tg = tables + done,
              .te = evaluatorRows + done,
              .numbers = numbers,
              .numberOffset = firstGate,
              .count = count,
              .kind = kind});
    for (size_t i = 0; i < count; ++i)
      *targets[i] = mayAddLeft ? *targets[i] ^ left[i] : left[i];
  }
}

void Worker::runGates(const AndGates &gates) const {
  const Keys &keys = context_.keys;
  if (keys.delta != nullptr)
    context_.kernels.garble(keys.salt, keys.delta->exposeToGarble(), gates);
  else
    context_.kernels.evaluate(keys.salt, gates);
}

} // namespace wavegate::garble::cpu
