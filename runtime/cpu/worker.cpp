#include "runtime/cpu/worker.h"

#include "runtime/crypto/delta.h"

#include <algorithm>

namespace wavegate::cpu {

using schedule::kNoAddress;
using schedule::Op;
using schedule::Operand;
using schedule::OpKind;

namespace {

constexpr Block kZero = {};

/// Rows of fewer lanes are moved label by label, which is quicker than a call.
constexpr uint32_t kMinKernelLanes = 4;

} // namespace

Worker::Worker(const Workshop &workshop)
    : workshop_(workshop), ownRegisters_(workshop.code.workerLabels, Pages::Content::Labels),
      gathered_(2 * kGathered, Pages::Content::Labels),
      flips_{&kZero, workshop.keys.delta ? &workshop.keys.delta->exposeToGarble() : &kZero} {
  if (workshop.keys.labelKey != nullptr)
    labelCipher_.emplace(*workshop.keys.labelKey);
}

void Worker::run(const schedule::Batch &batch, const schedule::Job &job, uint32_t bundle,
                 Block *tables) {
  job_ = &job;
  operands_ = batch.operands.data() + job.firstOperand;
  listed_ = batch.listed.data();
  registers_ = job.sharesRegisters ? workshop_.sharedRegisters : ownRegisters_.data();
  firstLane_ = bundle * job.bundleLanes;
  lanes_ = std::min(job.bundleLanes, job.lanes - firstLane_);
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    laneGates_[lane] = static_cast<uint64_t>(job.gateStep) * lane;
  for (const auto &group : std::span(workshop_.code.groups).subspan(job.firstGroup, job.groupCount))
    runGroup(group, tables);
}

void Worker::runGroup(const schedule::Group &group, Block *tables) {
  const Ops ops = Ops(workshop_.code.ops).subspan(group.firstOp, group.opCount);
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
    workshop_.kernels.xorRows(registers_, lanes_, ops.data(), ops.size());
    break;
  case OpKind::And:
  case OpKind::GarblerHalf:
  case OpKind::EvaluatorHalf: {
    const uint64_t firstGate = job_->gate(group, 0, firstLane_);
    Block *rows = tables + job_->row(group, firstLane_, lanes_);
    if (ops.size() == 1 || lanes_ % workshop_.kernels.gatesInFlight == 0)
      andRows(group.kind, ops, firstGate, rows);
    else
      andGathered(group.kind, ops, firstGate, rows);
    break;
  }
  case OpKind::Store:
    for (const Op &op : ops) {
      if (job_->storeMode == schedule::StoreMode::Computed)
        store(op, row(op.reg));
      else
        storeOnBorder(op, tables + job_->row(group, firstLane_, lanes_));
    }
    break;
  }
}

/// The lowest of the lanes' labels, if they stand side by side in either order; else null.
Block *Worker::adjacentLabels(const Operand &operand, uint32_t bit) const {
  if (lanes_ < kMinKernelLanes || operand.isListed || (operand.step != 1 && operand.step != -1))
    return nullptr;
  const int64_t lowest = at(operand, operand.step == 1 ? 0 : lanes_ - 1);
  return lowest < 0 ? nullptr : workshop_.memory + lowest + uint64_t{bit} * operand.bitStride;
}

void Worker::load(const Op &op) {
  const Operand operand = operands_[op.left];
  Block *labels = row(op.reg);
  if (const Block *from = adjacentLabels(operand, op.right)) {
    const Kernels &kernels = workshop_.kernels;
    (operand.step == 1 ? kernels.copy : kernels.copyReversed)(labels, from, lanes_, kZero);
    return;
  }
  const uint64_t offset = uint64_t{op.right} * operand.bitStride;
  for (uint32_t lane = 0; lane < lanes_; ++lane) {
    const int64_t address = at(operand, lane);
    labels[lane] = address == kNoAddress ? kZero : workshop_.memory[address + offset];
  }
}

void Worker::store(const Op &op, const Block *labels) {
  const Operand operand = operands_[op.left];
  const Block &mask = flip(op.flags & schedule::kInvertLeft);
  if (Block *to = adjacentLabels(operand, op.right)) {
    const Kernels &kernels = workshop_.kernels;
    (operand.step == 1 ? kernels.copy : kernels.copyReversed)(to, labels, lanes_, mask);
    return;
  }
  const uint64_t offset = uint64_t{op.right} * operand.bitStride;
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    if (const int64_t address = at(operand, lane); address != kNoAddress)
      workshop_.memory[address + offset] = labels[lane] ^ mask;
}

void Worker::storeOnBorder(const Op &op, Block *corrections) {
  const uint32_t output = op.flags >> schedule::kFlagBits;
  const size_t firstRow = size_t{output} * lanes_;
  const std::span labels = gathered_.blocks().first(lanes_);
  const Op plain{op.reg, op.left, op.right, 0};
  if (workshop_.keys.delta == nullptr) {
    for (uint32_t lane = 0; lane < lanes_; ++lane)
      labels[lane] = row(op.reg)[lane] ^ corrections[firstRow + lane];
    return store(plain, labels.data());
  }
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    labels[lane] = {job_->slot(firstLane_ + lane), output};
  labelCipher_.value().encrypt(labels);
  if (job_->storeMode == schedule::StoreMode::Assigns)
    return store(plain, labels.data());
  for (uint32_t lane = 0; lane < lanes_; ++lane)
    corrections[firstRow + lane] =
        row(op.reg)[lane] ^ flip(op.flags & schedule::kInvertLeft) ^ labels[lane];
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
      left[i] = registers[gate.left * lanes + lane] ^ flip(gate.flags & schedule::kInvertLeft);
      right[i] = registers[gate.right * lanes + lane] ^ flip(gate.flags & schedule::kInvertRight);
      targets[i] = &registers[gate.reg * lanes + lane];
      if (mayAddLeft)
        *targets[i] = left[i].times((gate.flags & schedule::kInvertRight) != 0);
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
  const engine::Keys &keys = workshop_.keys;
  if (keys.delta != nullptr)
    workshop_.kernels.garble(keys.salt, keys.delta->exposeToGarble(), gates);
  else
    workshop_.kernels.evaluate(keys.salt, gates);
}

} // namespace wavegate::cpu
